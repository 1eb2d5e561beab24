package audit

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strings"
)

// A redactor replaces names with labels. Its key is random and never shown, so
// a label cannot be matched to a guessed name. A nil redactor changes nothing.
type redactor struct{ key []byte }

func newRedactor(redact bool) *redactor {
	if !redact {
		return nil
	}
	return &redactor{[]byte(rand.Text())}
}

func (r *redactor) label(kind, name string) string {
	if r == nil || name == "" {
		return name
	}
	digest := hmac.New(sha256.New, r.key)
	digest.Write([]byte(name))
	return fmt.Sprintf("%s-%x", kind, digest.Sum(nil)[:5])
}

// plainCauses are the parts of errors that name nothing.
var plainCauses = []string{badConfiguration, "permission denied", "no such file", "the file is empty", "not a job history file", "cut off"}

// cause drops the rest of an error, which can quote a file or name a host.
func (r *redactor) cause(text string) string {
	if r == nil {
		return text
	}
	for _, plain := range plainCauses {
		if strings.Contains(text, plain) {
			return plain
		}
	}
	return "corrupt or unreadable"
}

func (r *redactor) problem(file, cause string) Problem {
	return Problem{r.label("file", file), r.cause(cause)}
}

func (r *redactor) redact(f *Finding) {
	if r == nil {
		return
	}
	job := &f.job
	job.Name, job.User, job.Queue = r.label("name", job.Name), r.label("user", job.User), r.label("queue", job.Queue)
	job.File = r.label("file", job.File)
	for i, fault := range job.Faults {
		job.Faults[i] = r.cause(fault)
	}
	for _, p := range job.Phases() {
		if p.Reason != "" { // it can name the job's classes
			p.Reason = fmt.Sprintf("the level is %s (%s)", p.Level, p.Cause)
		}
		for _, outlier := range []*Outlier{p.Straggler, p.Heavy} {
			if outlier != nil {
				outlier.Node = r.label("node", outlier.Node)
			}
		}
	}
	for i := range f.timeline.Lanes {
		f.timeline.Lanes[i].Node = r.label("node", f.timeline.Lanes[i].Node)
	}
	nodes := make(nodeRecords, len(f.nodes))
	for host, record := range f.nodes {
		nodes[r.label("node", host)] = record
	}
	f.nodes = nodes
}
