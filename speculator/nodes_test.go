package speculator_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	. "understudy/speculator" //nolint:revive,staticcheck // the tests speak the engine's words throughout
)

// onNodes runs a user's job of 40 maps over ten nodes, with node0 at a speed.
func onNodes(t *testing.T, cluster *Cluster, user string, speed float64) *master {
	m := newMaster(t, 40, 0, func(id AttemptID) script {
		s := script{work: 60, node: fmt.Sprint("node", (id.Task+id.Number)%10)}
		if s.node == "node0" {
			s.speed = speed
		}
		return s
	})
	m.cluster, m.spec.User, m.unrecorded = cluster, user, true
	cluster.Nodes = 50
	return m.run()
}

func TestAJobKeepsOffANodeThatItFindsSlow(t *testing.T) {
	m := onNodes(t, NewCluster(), "ann", 0.2)
	node := m.cluster.Node("node0")
	if avoided := m.requests(Avoid); len(avoided) != 1 || avoided[0].Node != node || avoided[0].at > m.requests(Launch)[0].at {
		t.Errorf("avoided %+v, want node0, no later than the first backup", avoided)
	}
	if got := m.cluster.Speed(node); got.ChanceSlow < 0.9 || math.Abs(got.Speed-0.2) > 0.02 {
		t.Errorf("the node is %+v, want it slow, at 0.2", got)
	}
}

func TestASlowNodesTasksDoNotVouchForItByStartingFirst(t *testing.T) {
	m := newMaster(t, 12, 0, func(id AttemptID) script {
		if id.Task < 3 && id.Number == 0 {
			return script{work: 30, speed: 0.25, node: "early"}
		}
		return script{work: 30, setUp: 12, firstReport: 15}
	}).run()
	if got := m.cluster.Speed(m.cluster.Node("early")); got.ChanceSlow < 0.9 {
		t.Errorf("the node is %+v, want it slow", got)
	}
}

func TestOneUserCannotTurnOthersAgainstANode(t *testing.T) {
	cluster := NewCluster()
	for range 10 {
		onNodes(t, cluster, "liar", 0.1)
		attempts := make([]FinishedAttempt, 20)
		for i := range attempts {
			attempts[i] = FinishedAttempt{ID: mapID(int32(i), 0), State: Succeeded, Node: cluster.Node(fmt.Sprint("node", i%10)), End: time.Minute}
		}
		attempts[0].End, attempts[10].End = 10*time.Minute, 10*time.Minute
		cluster.Learn(Study(&FinishedJob{User: "liar", End: cluster.Now.Add(11 * time.Minute), Attempts: attempts}))
	}
	if got := cluster.SpeedFor(cluster.Node("node0"), "ann").ChanceSlow; got > 0.041 {
		t.Errorf("another user takes the chance that it is slow to be %g", got)
	}
	onNodes(t, cluster, "ann", 1).want(Avoid).want(Launch)
}

func TestANodeIsKnownAtOnceFromOnesOwnJobsOrFromTwoOtherUsers(t *testing.T) {
	for _, earlier := range [][]string{{"ann"}, {"bob", "cy"}} {
		cluster := NewCluster()
		for _, user := range earlier {
			onNodes(t, cluster, user, 0.2)
		}
		if avoided := onNodes(t, cluster, "ann", 0.2).requests(Avoid); len(avoided) != 1 || avoided[0].at > 6 {
			t.Errorf("after jobs of %v, avoided %+v", earlier, avoided)
		}
		if got := cluster.SpeedFor(cluster.Node("node0"), "ann").ChanceSlow; got < 0.9 {
			t.Errorf("after jobs of %v, the chance is %g", earlier, got)
		}
	}
}

func TestEvidenceFadesAndIsRefuted(t *testing.T) {
	for name, mend := range map[string]func(*Cluster){
		"two hours":     func(c *Cluster) { c.Now = c.Now.Add(2 * time.Hour) },
		"a healthy job": func(c *Cluster) { onNodes(t, c, "ann", 1) },
	} {
		cluster := onNodes(t, NewCluster(), "ann", 0.2).cluster
		if mend(cluster); cluster.Speed(cluster.Node("node0")).ChanceSlow > 0.05 {
			t.Errorf("after %s the node is %+v", name, cluster.Speed(cluster.Node("node0")))
		}
	}
}

func TestAJobThatReconnectsGivesNoEvidenceTwice(t *testing.T) {
	cluster := NewCluster()
	for link := range 20 {
		job, err := NewJob(newMaster(t, 10, 0, nil).spec, cluster, Adaptive)
		if err != nil {
			t.Fatal(err)
		}
		for at := 30 + 12*link; at < 42+12*link; at += 3 {
			for task := range int32(10) {
				report := Report{ID: mapID(task, 0), State: Running, Node: cluster.Node(fmt.Sprint("node", task)), At: secs(float64(at))}
				if report.Progress = float32(at) / 300; task == 0 {
					report.Progress /= 10
				}
				job.Observe(&report)
			}
			if verdicts := job.Decide(nil, secs(float64(at))); at == 33+12*link && !hasLaunch(verdicts) && link < 10 {
				t.Errorf("link %d: no backup after two reports: %+v", link, verdicts)
			}
		}
	}
	if speeds := cluster.Speeds(); len(speeds) != 0 {
		t.Errorf("attempts met in mid-run gave evidence: %+v", speeds)
	}
}

func hasLaunch(verdicts []Verdict) bool {
	for _, v := range verdicts {
		if v.Action == Launch {
			return true
		}
	}
	return false
}

func TestABackupIsReplacedAsSoonAsItsNodeIsProvenSlow(t *testing.T) {
	m := newMaster(t, 16, 0, except(script{work: 60, firstReport: 12}, map[AttemptID]script{
		mapID(1, 0): {work: 60, firstReport: 12, speed: 0.2, node: "sick"},
		mapID(1, 1): {work: 60, firstReport: 12, speed: 0.2, node: "sick", wait: 0.5},
		mapID(2, 0): {work: 60, firstReport: 15, speed: 0.2, node: "sick"},
	})).run()
	if proven, replaced := m.wantReason(mapID(2, 0), OnSlowNode).at, m.wantReason(mapID(1, 1), CannotWin).at; replaced > proven+1 {
		t.Errorf("the node was proven slow at %g s, and the backup on it replaced at %g s", proven, replaced)
	}
}
