package link

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"understudy/bridge/jobs"
	"understudy/bridge/levels"
	"understudy/bridge/plugin"
	"understudy/speculator"
)

// Version is the protocol's. Both ends must speak the same.
const Version = 1

const (
	maxBatchInterval = time.Minute
	sizesPerFrame    = 4096
)

var (
	jobID      = regexp.MustCompile(`^job_\d{1,19}_\d{1,10}$`)
	sharedKeys = strings.Fields(plugin.SharedKeys)
)

// A hello introduces a job. Its sizes follow once the job has been admitted.
type hello struct {
	jobs.Info
	batchInterval time.Duration
	hasSizes      bool
}

func (f *frames) putHello(h *hello) {
	f.begin(frameHello)
	f.putShort(Version)
	f.putString(h.ID)
	f.putString(h.User)
	f.putString(h.Name)
	f.putMillis(h.batchInterval)
	for kind, level := range h.Levels {
		f.putInt(int32(h.Tasks[kind]))
		f.putByte(uint8(level.Level))
		f.putString(level.Cause)
		f.putString(level.Text)
	}
	f.putBool(h.hasSizes)
	f.putShort(len(h.Settings))
	for _, key := range slices.Sorted(maps.Keys(h.Settings)) {
		f.putString(key)
		f.putString(h.Settings[key])
	}
}

func (f *fields) hello() (hello, error) {
	if version := f.short(); version != Version {
		return hello{}, fmt.Errorf("the plugin speaks protocol version %d and the daemon %d", version, Version)
	}
	h := hello{
		Info:          jobs.Info{Source: jobs.Linked, ID: f.string(), User: f.string(), Name: f.string(), Settings: map[string]string{}},
		batchInterval: f.millis(),
	}
	for kind := range h.Levels {
		h.Tasks[kind] = int(f.int())
		h.Levels[kind] = levels.Decision{Level: speculator.Level(f.byte()), Cause: f.string(), Text: f.string()}
	}
	h.hasSizes = f.bool()
	for range f.short() {
		if key, value := f.string(), f.string(); slices.Contains(sharedKeys, key) {
			h.Settings[key] = value
		}
	}
	if err := f.check(frameHello); err != nil {
		return hello{}, err
	}
	return h, h.check()
}

func (h *hello) check() error {
	maps, reduces := h.Tasks[speculator.Map], h.Tasks[speculator.Reduce]
	switch {
	case !jobID.MatchString(h.ID):
		return fmt.Errorf("%.40q is not a job's ID", h.ID)
	case maps < 0 || reduces < 0 || maps+reduces > speculator.MaxTasks:
		return fmt.Errorf("a job of %d maps and %d reduces: the limit is %d tasks", maps, reduces, speculator.MaxTasks)
	case h.batchInterval <= 0 || h.batchInterval > maxBatchInterval:
		return fmt.Errorf("a batch interval of %v: the limit is %v", h.batchInterval, maxBatchInterval)
	case max(h.Levels[speculator.Map].Level, h.Levels[speculator.Reduce].Level) > speculator.LevelFull:
		return errors.New("an unknown level")
	}
	return nil
}

func (f *frames) putAttempt(id speculator.AttemptID) {
	f.putByte(uint8(id.Kind))
	f.putInt(id.Task)
	f.putInt(id.Number)
}

func (f *fields) attempt() speculator.AttemptID {
	return speculator.AttemptID{Kind: speculator.Kind(f.byte()), Task: f.int(), Number: f.int()}
}

// putReport takes the report's Node for the number of one of the link's hosts.
func (f *frames) putReport(r *speculator.Report) {
	f.begin(frameReport)
	f.putAttempt(r.ID)
	f.putByte(uint8(r.State))
	f.putByte(uint8(r.Stage))
	f.putBool(r.Backup)
	f.putInt(int32(r.Node))
	f.putFloat(r.Progress)
	f.putTime(r.Requested)
	f.putTime(r.Start)
	f.putTime(r.At)
	f.putLong(r.Bytes)
	f.putLong(r.Records)
	f.putLong(r.Written)
}

func (f *fields) report(r *speculator.Report) {
	r.ID = f.attempt()
	r.State, r.Stage, r.Backup = speculator.State(f.byte()), speculator.Stage(f.byte()), f.bool()
	r.Node, r.Progress = speculator.NodeID(f.int()), f.float()
	r.Requested, r.Start, r.At = f.time(), f.time(), f.time()
	r.Bytes, r.Records, r.Written = f.long(), f.long(), f.long()
	if r.Start < 0 {
		r.Start = speculator.NotStarted
	}
}

func (f *frames) putDecision(decision jobs.Decision, lease time.Duration) {
	for i := range decision.Requests {
		request := &decision.Requests[i]
		f.begin(frameRequest)
		f.putAttempt(request.Attempt)
		f.putByte(uint8(request.Action))
		f.putInt(int32(decision.Nodes))
		f.putString(request.Reason.Text())
	}
	if !decision.Acting {
		lease = 0
	}
	f.begin(frameLease)
	f.putMillis(lease)
}
