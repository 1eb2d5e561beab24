// Package doctor checks each thing that the daemon needs, and says how to mend it. It changes nothing.
package doctor

import (
	"context"
	"slices"
	"sync"
	"time"

	"understudy/conf"
)

// patience bounds each check. They run side by side.
const patience = 30 * time.Second

// A Status is a check's outcome.
type Status string

// A warning leaves the daemon working, though on less than it could.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// A Finding is the result of one check. Its texts may quote what a job's owner wrote.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

type doctor struct {
	site     *conf.Config
	settings conf.Settings
}

// Examine runs every check, unless problem says why the configuration could not be read.
func Examine(ctx context.Context, site *conf.Config, settings conf.Settings, problem error) []Finding {
	if problem != nil {
		return []Finding{{"configuration", Failed, problem.Error(), "Mend the file that is named; `understudy conf show` lists every setting."}}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	d := doctor{site, settings}
	checks := []func(context.Context) []Finding{
		d.configuration, d.kerberos, d.resourceManager, d.history, d.certificate, d.links, d.rollOut,
	}
	results := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { results[i] = check(ctx) })
	}
	running.Wait()
	return slices.Concat(results...)
}

func found(check string, status Status, detail, fix string) []Finding {
	return []Finding{{check, status, detail, fix}}
}
