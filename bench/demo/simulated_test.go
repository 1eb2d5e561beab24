package demo

import (
	"io"
	"testing"
	"time"
)

func TestSimulatedJobsLinkAndTheirBackupsWin(t *testing.T) {
	got, err := Simulate(t.Context(), SimulatedOptions{Duration: 4 * time.Second, Speed: 15, Progress: io.Discard})
	if err != nil {
		t.Fatal(err)
	}
	if got.Jobs < len(simulatedJobs) || got.BackupsWon == 0 || got.SavedS <= 0 {
		t.Errorf("result = %+v, want every job linked and a backup that won", got)
	}
}
