package link

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Each new link brings a fresh allowance of reports, so a job's links are paced too.
const (
	linkInterval = time.Second
	linksAtFirst = 3
	longestWait  = 5 * time.Second
)

var errTooManyLinks = errors.New("past the limit of one new link a second for a job")

// seats give each job one link at a time.
type seats struct {
	mu    sync.Mutex
	byJob map[string]*seat
}

type seat struct {
	conn  net.Conn // the latest to take it
	users int      // links that hold it, wait for it, or have lately left it
	turns *rate.Limiter
}

// take waits for the job's turn, and then makes conn its only link.
func (s *seats) take(ctx context.Context, jobID string, conn net.Conn) (leave func(), err error) {
	seat := s.use(jobID, 1)
	// The seat must outlast a short link, or the next would not be paced.
	leave = func() { time.AfterFunc(linksAtFirst*linkInterval, func() { s.use(jobID, -1) }) }
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	if seat.turns.Wait(ctx) != nil {
		leave()
		return nil, errTooManyLinks
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if seat.conn != nil {
		seat.conn.Close()
	}
	seat.conn = conn
	return leave, nil
}

func (s *seats) use(jobID string, change int) *seat {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byJob == nil {
		s.byJob = map[string]*seat{}
	}
	used := s.byJob[jobID]
	if used == nil {
		used = &seat{turns: rate.NewLimiter(rate.Every(linkInterval), linksAtFirst)}
		s.byJob[jobID] = used
	}
	if used.users += change; used.users == 0 {
		delete(s.byJob, jobID)
	}
	return used
}
