package link

import (
	"net"
	"testing"
	"testing/synctest"
	"time"
)

func TestJobThatKeepsRelinkingIsPacedAndThenForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s seats
		began := time.Now()
		link := func(jobID string) {
			conn, _ := net.Pipe()
			must(s.take(t.Context(), jobID, conn))()
		}

		for range 10 {
			link("job_1_0001")
		}
		link("job_1_0002")
		if took := time.Since(began); took != 7*time.Second {
			t.Errorf("ten links of a job and one of another took %v, want 7 s", took)
		}

		<-time.After(4 * time.Second)
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.byJob) > 0 {
			t.Errorf("%d seats are still held", len(s.byJob))
		}
	})
}
