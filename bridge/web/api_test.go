package web

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"understudy/bridge/audit"
	"understudy/bridge/history"
	"understudy/bridge/jobs"
	"understudy/bridge/watch"
	"understudy/bridge/yarn"
	"understudy/speculator"
)

func expect[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func numbersOf(job JobDetail) (numbers []int32) {
	for _, task := range job.Tasks {
		numbers = append(numbers, task.Number)
	}
	return numbers
}

func idsOf(list JobList) (ids string) {
	for _, job := range list.Jobs {
		ids += job.ID[len(job.ID)-1:]
	}
	return ids
}

func TestAJobShowsItsStragglerFirstAndWhyOthersGetNoBackup(t *testing.T) {
	f := start(t, site{"mapreduce.jobhistory.webapp.address": "jhs.test:19888"})
	job := f.open(1, 4)
	job.straggle()

	got := call[JobDetail](f, "jobs/"+job.id)
	expect(t, "order", numbersOf(got), []int32{2, 1, 3, 0})
	expect(t, "straggler", got.Tasks[0], Task{"map", 2, "straggler", []Attempt{{
		ID: "attempt_1700000000000_0001_m_000002_0", State: "running", Stage: "map", Node: "worker-02", Progress: 0.1, Start: new(Seconds(0)),
		Verdict: &Verdict{Reason: reasonOf(speculator.Straggling), End: new(Seconds(300)), Gain: 210},
	}}})
	expect(t, "why no backup", got.Tasks[1].Attempts[0].Verdict.Reason, reasonOf(speculator.OnSchedule))
	expect(t, "reasons", got.Reasons, []ReasonCount{{reasonOf(speculator.OnSchedule), 2}, {reasonOf(speculator.Straggling), 1}})
	expect(t, "links", got.Links, Links{"http://rm.test:8088/cluster/app/application_1700000000000_0001", "http://jhs.test:19888/jobhistory/job/" + job.id})
}

func TestABackupIsFollowedToItsWinAndOutlivesItsJob(t *testing.T) {
	f := start(t, nil)
	job := f.open(1, 4)
	job.straggle()
	job.play(31)
	if page := f.get("/jobs/" + job.id).body; !strings.Contains(page, "its backup is waiting for a container") {
		t.Errorf("before the backup starts, the page is:\n%s", page)
	}
	job.race()
	origin := Backup{By: "understudy", Reason: new(reasonOf(speculator.Straggling))}
	live := call[JobDetail](f, "jobs/"+job.id).Tasks[0].Attempts[1]
	expect(t, "live backup", live.Backup, &origin)
	expect(t, "its end, a fifth done in 8 s from 32 s", *live.Verdict.End, 72)
	expect(t, "ended tasks", numbersOf(call[JobDetail](f, "jobs/"+job.id+"?state=ended")), []int32{0})

	job.win()
	job.Close()
	got := call[JobDetail](f, "jobs/application_1700000000000_0001")
	origin.Saved = 210
	expect(t, "ended backup", got.Tasks[0].Attempts[1].Backup, &origin)
	expect(t, "the straggler", got.Tasks[0].Attempts[0].State, "killed")
	expect(t, "job", fmt.Sprint(got.State, got.Map.Finished, numbersOf(got)), "ended4 [2 1 3 0]")
	expect(t, "cluster", call[Cluster](f, "cluster").Backups.Understudy, Tally{Launched: 1, Won: 1, Spent: 58, Saved: 210})
}

func TestAWatchedJobShowsWhatWouldBeLaunchedAndWhyNothingIs(t *testing.T) {
	f := start(t, nil)
	job := f.open(1, 4, func(info *jobs.Info) { info.Source = jobs.Watched })
	f.statuses[job.id] = watch.Status{Cause: watch.NoPlugin, Text: "no plugin", Err: errors.New("timed out")}
	job.straggle()
	job.play(31) // the engine now takes its request as pending

	got := call[JobDetail](f, "jobs/"+job.id+"?reason=straggling")
	expect(t, "would", got.Tasks[0].Attempts[0].Would, &Would{"launch", reasonOf(speculator.Straggling), 30, 210})
	expect(t, "without", got.Without, &Without{watch.NoPlugin, "no plugin", "timed out"})
	expect(t, "launches, and staleness", fmt.Sprint(got.WouldLaunch, got.Stale), "1 true")

	job.play(300, step{task: 2, state: speculator.Succeeded, progress: 1, at: 300})
	expect(t, "would, after the end", call[JobDetail](f, "jobs/"+job.id+"?task=m2").Tasks[0].Attempts[0].Would.At, 30)
}

func TestASingleTaskShowsWhatAnOptInWouldSave(t *testing.T) {
	f := start(t, nil)
	job := f.open(1, 1)
	job.play(30, running(0, 0.1)) // a backup would end at 90 s, and this at 300 s
	got := call[JobDetail](f, "jobs/"+job.id)
	expect(t, "verdict", *got.Tasks[0].Attempts[0].Verdict, Verdict{reasonOf(speculator.SingleTask), true, new(Seconds(300)), 210})
	expect(t, "estimate", got.OptInSaving, 210)

	job.play(250, step{state: speculator.Succeeded, progress: 1, at: 250})
	job.Close()
	expect(t, "estimate at the end", call[JobList](f, "jobs").Jobs[0].OptInSaving, 160)
}

func TestATaskIsFoundAsPeopleNameIt(t *testing.T) {
	f := start(t, nil)
	job := f.openBusy(1, 5000, 3000)
	for _, name := range []string{"m2999", " Map 2999 ", "m_002999", "task_1700000000000_0001_m_002999", "attempt_1700000000000_0001_m_002999_0"} {
		expect(t, name, numbersOf(call[JobDetail](f, "jobs/"+job.id+"?task="+url.QueryEscape(name))), []int32{2999})
	}
	expect(t, "a task that the job lacks", numbersOf(call[JobDetail](f, "jobs/"+job.id+"?task=r999999999")), nil)
}

func TestTheListIsFilteredOrderedAndPaged(t *testing.T) {
	f := start(t, nil)
	helped := f.open(1, 4)
	helped.straggle()
	helped.race()
	f.open(2, 900, func(info *jobs.Info) { info.User, info.Source = "Bob", jobs.Watched })
	f.open(3, 4)
	f.open(5, 4).Close()
	f.list(yarn.App{ID: "application_1700000000000_0004", Name: "tiny", Queue: "adhoc"}, yarn.App{ID: "application_1700000000000_0005"})

	for query, want := range map[string]string{
		"": "14325", "sort=newest": "43215", "sort=Tasks": "23145", "limit=2&offset=1": "43", "offset=9": "",
		"state=linked": "13", "state=unwatched": "4", "state=ended": "5", "q=+bOB": "2", "q=adhoc": "4", "q=application_1700000000000_0003": "3",
	} {
		expect(t, query, idsOf(call[JobList](f, "jobs?"+query)), want)
	}
	expect(t, "counts", call[Cluster](f, "cluster").Jobs, JobCounts{Linked: 2, Watched: 1, Unwatched: 1})

	later := *f.snapshot.Load()
	later.Taken = later.Taken.Add(time.Minute)
	f.snapshot.Store(&later)
	expect(t, "still running without its link", idsOf(call[JobList](f, "jobs?state=unwatched")), "54")
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	f := start(t, nil)
	job := "jobs/" + f.open(1, 4).id
	for path, want := range map[string]string{
		"jobs?limit=1001": `400 {"error":"limit is \"1001\": expected a whole number from 1 to 1000"}`,
		"nodes?offset=-1": `400 {"error":"offset is`, "jobs?state=lost": `400 {"error":"state is`, "jobs?sort=age": `400 {"error":"sort is`,
		job + "?reason=x": `400 {"error":"reason is`, job + "?task=12": `400 {"error":"task is`, job + "?limit=0": `400 {"error":"limit is`,
		"jobs/job_1_1": `404 {"error":"\"job_1_1\" is not running`,
	} {
		if reply := f.get("/api/v1/" + path); !strings.HasPrefix(fmt.Sprint(reply.status, " ", reply.body), want) {
			t.Errorf("%s: %d %s, want %s", path, reply.status, reply.body, want)
		}
	}
	expect(t, "POST", f.get("/api/v1/"+job, func(r *http.Request) { r.Method = http.MethodPost }).status, http.StatusMethodNotAllowed)
}

func TestWildReportsAndLongNamesStillMakeAReply(t *testing.T) {
	f := start(t, nil)
	job := f.open(1, 4, func(info *jobs.Info) { info.Name = strings.Repeat("語", 4000) })
	job.play(30, running(0, float32(math.NaN())), running(1, float32(math.Inf(1))), running(2, -3), running(3, 1e-9))
	got := call[JobDetail](f, "jobs/"+job.id)
	expect(t, "name", got.Name, strings.Repeat("語", 333)+"…")
	expect(t, "tasks", len(got.Tasks), 4)
	expect(t, "page", f.get("/jobs/"+job.id).status, http.StatusOK)
}

func TestSlowNodesComeSlowestFirst(t *testing.T) {
	f := start(t, nil)
	f.setSpeeds(1500)
	expect(t, "slow nodes", call[Cluster](f, "cluster").SlowNodes, 15)
	list := call[NodeList](f, "nodes?limit=1")
	expect(t, "list", fmt.Sprintf("%d %s %.1f", list.Total, list.Nodes[0].Host, list.Nodes[0].Speed), "1500 worker-00 0.2")
}

// setSpeeds makes one node in 100 slow.
func (f *fixture) setSpeeds(nodes int) {
	f.registry.WithCluster(func(cluster *speculator.Cluster) {
		for i := range nodes {
			speed := speculator.NodeSpeed{Host: fmt.Sprintf("worker-%02d", i), Speed: 1, ChanceSlow: 0.01, Attempts: 8}
			if i%100 == 0 {
				speed.Speed, speed.ChanceSlow = 0.2+float64(i)/float64(2*nodes), 0.95
			}
			cluster.SetSpeed(speed)
		}
	})
}

func (f *fixture) finish(number int, name string) {
	launch := history.Timestamp(1_700_000_000_000 + 600_000*number)
	f.sources.Audit.Add(audit.Examine(&history.Job{ID: jobID(number), Name: name, User: name, Status: "SUCCEEDED", Launch: launch, Finish: launch + 50_000}, nil))
}

func TestTheListSaysWhyALinkedJobCanHaveNoBackup(t *testing.T) {
	f := start(t, nil)
	f.open(1, 4, withSettings("mapreduce.map.speculative", "false"), func(info *jobs.Info) { info.Tasks[1], info.Levels[1].Level = 2, speculator.LevelNone })
	if page := f.get("/").body; !strings.Contains(page, "maps: speculation-off; reduces: unsafe-output") {
		t.Errorf("the page is:\n%s", page)
	}
}

func TestReadinessAndStalenessFollowTheResourceManager(t *testing.T) {
	f := start(t, nil)
	checks := func() string {
		return fmt.Sprint(f.get("/healthz").status, f.get("/readyz").status, call[Cluster](f, "cluster").ResourceManager.Stale)
	}
	expect(t, "while it answers", checks(), "200 200 false")
	f.snapshot.Store(&yarn.Snapshot{Taken: time.Now(), Err: errors.New("connection refused")})
	expect(t, "while it does not", checks(), "200 503 true")
}
