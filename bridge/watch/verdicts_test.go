package watch

import (
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"

	"understudy/bridge/jobs"
	"understudy/speculator"
)

func (r *rig) wantOneLaunch(attempt, node string, by float64) {
	r.t.Helper()
	lines := r.logged("would launch")
	if len(lines) != 1 || lines[0]["attempt"] != attempt || lines[0]["node"] != node || lines[0]["at"].(float64) > by {
		r.t.Errorf("want one launch, for %s on %s by %g s; got %v", attempt, node, by, lines)
	}
}

func TestAStragglerIsShownAndOnlyItsAttemptsAreRead(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, policy speculator.NewPolicy) {
		am := healthyJob(20, 60)
		am.tasks[7][0].takes = 600
		r := newRig(t, policy, defaultSettings(), am)
		r.until(300)
		r.wantOneLaunch("attempt_1_0001_m_000007_0", "node7", 75)
		if read := r.asked("/attempts"); len(read) != 1 || !strings.Contains(read[0].path, "task_1_0001_m_000007") {
			t.Errorf("attempts read: %v", read)
		}
		if read := r.asked("/conf"); len(read) != 1 {
			t.Errorf("configuration read: %v", read)
		}
	})
}

func TestAHangNearTheEndIsShown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		am := healthyJob(30, 120)
		am.tasks[3][0].stopsAt = 118
		r := newRig(t, speculator.Adaptive, defaultSettings(), am)
		r.until(400)
		r.wantOneLaunch("attempt_1_0001_m_000003_0", "node3", 200)
	})
}

func TestATaskThatIsCommittingIsNotTakenForHung(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, policy speculator.NewPolicy) {
		am := healthyJob(10, 60)
		am.tasks[3][0].stopsAt, am.tasks[3][0].commits = 60, true
		r := newRig(t, policy, defaultSettings(), am)
		r.until(400)
		if lines := r.logged("would launch"); len(lines) != 0 {
			t.Errorf("%v", lines)
		}
	})
}

func TestHealthyWavesShowNoLaunch(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, policy speculator.NewPolicy) {
		am, random := healthyJob(200, 0), rand.New(rand.NewPCG(1, 2))
		for i := range am.tasks {
			attempt := &am.tasks[i][0]
			attempt.takes = 90 + 20*random.Float64()
			if i >= 50 {
				attempt.start = am.tasks[i-50][0].end() + 2
			}
		}
		r := newRig(t, policy, defaultSettings(), am)
		r.until(500)
		if lines, reports := r.logged("would launch"), r.registry.Totals().Reports; len(lines) != 0 || reports < 1000 {
			t.Errorf("after %d reports: %v", reports, lines)
		}
		if read := r.asked("/attempts"); len(read) > 20 {
			t.Errorf("read the attempts of %d healthy tasks", len(read))
		}
	})
}

func TestRetriesAreNotTakenForStragglersEvenBeyondTheBudget(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, policy speculator.NewPolicy) {
		am := healthyJob(120, 100)
		for i := range 60 {
			am.tasks[i][0].killedAt = 70
			am.tasks[i] = append(am.tasks[i], fakeAttempt{created: 70, start: 110, takes: 100})
		}
		r := newRig(t, policy, defaultSettings(), am)
		r.until(300)
		if lines, read := r.logged("would launch"), r.asked("/attempts"); len(lines) != 0 || len(read) < 60 {
			t.Errorf("after reading %d tasks: %v", len(read), lines)
		}
	})
}

func TestASlowRetryIsNamedByItsOwnNumber(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, policy speculator.NewPolicy) {
		am := healthyJob(20, 60)
		am.firstNumber = 1000
		am.tasks[2][0].killedAt = 30
		am.tasks[2] = append(am.tasks[2], fakeAttempt{created: 30, start: 33, takes: 900})
		r := newRig(t, policy, defaultSettings(), am)
		r.until(200)
		r.wantOneLaunch("attempt_1_0001_m_000002_1001", "node3", 100)
	})
}

func TestHadoopsOwnBackupIsFollowedToItsWin(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, policy speculator.NewPolicy) {
		am := healthyJob(20, 60)
		am.tasks[7][0].takes = 600
		am.tasks[7] = append(am.tasks[7], fakeAttempt{created: 62, start: 64, takes: 60})
		r := newRig(t, policy, defaultSettings(), am)
		r.until(200)
		if got := r.registry.Totals().Backups[jobs.ByHadoop]; got.Launched != 1 || got.Won != 1 || got.Spent.Seconds() != 60 {
			t.Errorf("Hadoop's backups: %+v", got)
		}
	})
}

func TestWatchedJobsTeachTheClusterNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		am := healthyJob(40, 60)
		for i := 7; i < 40; i += 10 {
			am.tasks[i][0].takes = 200
		}
		r := newRig(t, speculator.Adaptive, defaultSettings(), am)
		r.until(300)
		fresh := speculator.NewCluster()
		r.registry.WithCluster(func(cluster *speculator.Cluster) {
			if cluster.Habits != fresh.Habits {
				t.Errorf("habits = %+v, want %+v", cluster.Habits, fresh.Habits)
			}
			if speeds := cluster.Speeds(); len(speeds) != 0 {
				t.Errorf("speeds = %+v", speeds)
			}
		})
	})
}
