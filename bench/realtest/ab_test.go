package realtest

import (
	"testing"
	"time"

	"understudy/bench/ab"
)

func compareArms(t *testing.T, options ab.Options) *ab.Result {
	t.Helper()
	options.Cluster, options.Progress, options.Rounds = sharedCluster(t), t.Output(), 1
	result, err := ab.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestBenchRealMeasuresAJobInEachArm(t *testing.T) {
	t.Parallel()
	result := compareArms(t, ab.Options{
		Size:      ab.Size{Maps: 1, Reduces: 1, MapTime: time.Second, ReportInterval: time.Second, TaskTimeout: time.Minute},
		Scenarios: []string{"healthy"},
	})
	for _, arm := range []string{ab.Off, ab.Stock, ab.Understudy} {
		if total := result.Total(arm); total == nil || total.Container < 1 || total.Job < 1 || total.Backups != 0 {
			t.Errorf("%s should run one map of 1 s, with no backup: %+v", arm, total)
		}
	}
}

func TestBenchRealShowsBackupsRescuingAHungMap(t *testing.T) {
	needLong(t)
	result := compareArms(t, ab.Options{
		Size:      ab.Size{Maps: 4, Reduces: 1, MapTime: 8 * time.Second, ReportInterval: time.Second, TaskTimeout: 45 * time.Second},
		Scenarios: []string{"hang"},
		Seed:      1,
	})
	off := result.Total(ab.Off)
	if off.Backups != 0 || off.Delay < 30 {
		t.Errorf("with speculation off, the job should wait out the time-out: %+v", off)
	}
	for _, arm := range []string{ab.Stock, ab.Understudy} {
		if total := result.Total(arm); total.BackupsWon == 0 || total.Delay >= off.Delay {
			t.Errorf("%s: %+v; want a winning backup, and less delay than %.1f s", arm, total, off.Delay)
		}
	}
}
