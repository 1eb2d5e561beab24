package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"understudy/bench/simcluster"
)

// visitInterval is how often each page is fetched.
const visitInterval = time.Second

// visit uses the dashboard, its API and the metrics until ctx ends, and returns
// the milliseconds that each page took.
func (r *run) visit(ctx context.Context) (took []float64, err error) {
	for round := 0; ; round++ {
		jobPage := "/jobs/" + r.fleet.seats[round%r.Jobs].master.Load().Info().ID
		paths := []string{"/", jobPage, "/api/v1/jobs", "/api/v1/cluster", "/metrics"}
		for _, path := range paths {
			began := time.Now()
			_, err := r.daemon.get(context.WithoutCancel(ctx), path)
			// A job that has only just started has no page.
			if err != nil && (path != jobPage || !errors.Is(err, errNotFound)) {
				return nil, err
			}
			took = append(took, 1000*time.Since(began).Seconds())
			if !simcluster.Pause(ctx, visitInterval/time.Duration(len(paths))-time.Since(began)) {
				return took, nil
			}
		}
	}
}

var (
	errNotFound = errors.New("no such page")
	browser     = http.Client{Timeout: time.Minute}
)

func (p *process) get(ctx context.Context, path string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.Web+path, nil)
	if err != nil {
		return nil, err
	}
	response, err := browser.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return io.ReadAll(response.Body)
	case http.StatusNotFound:
		return nil, fmt.Errorf("GET %s: %w", path, errNotFound)
	}
	return nil, fmt.Errorf("GET %s: %s", path, response.Status)
}

// metric reads a series that has no labels.
func (p *process) metric(ctx context.Context, name string) (int, error) {
	page, err := p.get(ctx, "/metrics")
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(`(?m)^` + name + ` (.+)$`).FindSubmatch(page)
	if match == nil {
		return 0, fmt.Errorf("the daemon has no metric %s", name)
	}
	value, err := strconv.ParseFloat(string(match[1]), 64)
	return int(value), err
}
