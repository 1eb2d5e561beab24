package yarn

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// A ResourceManager is what one says of itself.
type ResourceManager struct {
	URL           string `json:"-"`
	HAState       string `json:"haState"`
	HadoopVersion string `json:"hadoopVersion"`
}

// An App is a running MapReduce application. Its owner chose Name and Queue.
type App struct {
	ID       string `json:"id"`
	User     string `json:"user"`
	Name     string `json:"name"`
	Queue    string `json:"queue"`
	State    string `json:"state"`
	Type     string `json:"applicationType"`
	Progress Number `json:"progress"` // 0 to 100

	// These are zero without the right to view the application.
	StartedMillis     int64  `json:"startedTime"`
	AMHostHTTPAddress string `json:"amHostHttpAddress"`
	AMContainerLogs   string `json:"amContainerLogs"` // changes when the AM restarts
	RunningContainers int    `json:"runningContainers"`
}

// unusedFields are all the parts of an application that the ResourceManager can leave out.
const unusedFields = "resourceRequests,resourceInfo,timeouts,appNodeLabelExpression,amNodeLabelExpression"

var appID = regexp.MustCompile(`^application_\d{1,19}_\d{1,10}$`)

// JobID is the application's id as MapReduce writes it.
func (a App) JobID() string { return "job_" + strings.TrimPrefix(a.ID, "application_") }

// A Node is a NodeManager that takes containers.
type Node struct {
	ID              string `json:"id"` // host:port
	Host            string `json:"nodeHostName"`
	Rack            string `json:"rack"`
	Containers      int    `json:"numContainers"`
	UsedMB          int64  `json:"usedMemoryMB"`
	AvailableMB     int64  `json:"availMemoryMB"`
	AvailableVCores int64  `json:"availableVirtualCores"`
}

// Headroom is the whole cluster's spare capacity.
type Headroom struct {
	TotalMB           int64 `json:"totalMB"`
	AvailableMB       int64 `json:"availableMB"`
	AvailableVCores   int64 `json:"availableVirtualCores"` // negative where only memory is scheduled
	PendingContainers int   `json:"containersPending"`
	ActiveNodes       int   `json:"activeNodes"`
}

// Active returns the active ResourceManager. It asks only until one is found,
// and again after that one has failed.
func (c *Client) Active(ctx context.Context) (ResourceManager, error) {
	if known := c.active.Load(); known != nil {
		return *known, nil
	}
	// All are asked at once, so that a dead one does not cost a time-out.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type answer struct {
		manager ResourceManager
		err     error
	}
	answers := make(chan answer, len(c.options.ResourceManagers))
	for _, base := range c.options.ResourceManagers {
		go func() {
			manager, err := c.askIfActive(ctx, base)
			answers <- answer{manager, err}
		}()
	}
	var failures []string
	for range c.options.ResourceManagers {
		a := <-answers
		if a.err == nil {
			c.active.Store(&a.manager)
			return a.manager, nil
		}
		failures = append(failures, a.err.Error())
	}
	slices.Sort(failures)
	return ResourceManager{}, errors.New("no active ResourceManager: " + strings.Join(failures, "; "))
}

func (c *Client) askIfActive(ctx context.Context, base string) (manager ResourceManager, err error) {
	err = c.get(ctx, base+"/ws/v1/cluster/info", nil, "", func(body []byte) (err error) {
		manager, err = DecodeObject[ResourceManager](body, "clusterInfo")
		return err
	})
	// Releases from before high availability give no state.
	if err == nil && manager.HAState != "ACTIVE" && manager.HAState != "" {
		err = fmt.Errorf("%s is %.20q", base, manager.HAState)
	}
	manager.URL = base
	return manager, err
}

// getFromActive tries a second time if its failure was a failover.
func (c *Client) getFromActive(ctx context.Context, path string, query url.Values, decode func([]byte) error) error {
	first, err := c.Active(ctx)
	if err != nil {
		return err
	}
	err = c.get(ctx, first.URL+"/ws/v1/cluster/"+path, query, "", decode)
	// A standby redirects: only an active one says that it does not know a job.
	if status, ok := errors.AsType[*StatusError](err); err == nil || ok && status.Status == http.StatusNotFound {
		return err
	}
	c.active.Store(nil)
	second, electionErr := c.Active(ctx)
	switch {
	case electionErr != nil:
		return electionErr
	case second.URL == first.URL:
		return err
	}
	return c.get(ctx, second.URL+"/ws/v1/cluster/"+path, query, "", decode)
}

// RunningJobs lists the running MapReduce applications.
func (c *Client) RunningJobs(ctx context.Context) (apps []App, err error) {
	query := url.Values{"states": {"RUNNING"}, "applicationTypes": {"MAPREDUCE"}, "deSelects": {unusedFields}}
	err = c.getFromActive(ctx, "apps", query, func(body []byte) (err error) {
		apps, err = DecodeList[App](body, "apps", "app")
		return err
	})
	// A gateway may drop the filters, and ids go into URLs.
	return slices.DeleteFunc(apps, func(app App) bool {
		return app.State != "RUNNING" || !strings.EqualFold(app.Type, "MAPREDUCE") || !appID.MatchString(app.ID)
	}), err
}

// Nodes lists the running NodeManagers.
func (c *Client) Nodes(ctx context.Context) (nodes []Node, err error) {
	err = c.getFromActive(ctx, "nodes", url.Values{"states": {"RUNNING"}}, func(body []byte) (err error) {
		nodes, err = DecodeList[Node](body, "nodes", "node")
		return err
	})
	return nodes, err
}

// Headroom reads the cluster's metrics.
func (c *Client) Headroom(ctx context.Context) (headroom Headroom, err error) {
	err = c.getFromActive(ctx, "metrics", nil, func(body []byte) (err error) {
		headroom, err = DecodeObject[Headroom](body, "clusterMetrics")
		return err
	})
	return headroom, err
}

// GetFromAM fetches /ws/v1/mapreduce/path from an application's master, through
// the web proxy, and hands the reply to decode. An application that has ended
// or not yet registered gives a StatusError of 302, an unknown one of 404.
func (c *Client) GetFromAM(ctx context.Context, app App, path string, query url.Values, decode func(body []byte) error) error {
	base := c.options.WebProxy
	if base == "" {
		manager, err := c.Active(ctx)
		if err != nil {
			return err
		}
		base = manager.URL
	}
	// On a secure cluster the proxy shows a warning page to callers without this.
	approval := "checked_" + app.ID + "=true"
	return c.get(ctx, base+"/proxy/"+app.ID+"/ws/v1/mapreduce/"+path, query, approval, decode)
}
