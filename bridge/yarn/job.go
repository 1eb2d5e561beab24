package yarn

import (
	"context"
	"net/url"
	"strings"
)

// Job reads one job's application, in whatever state. An unknown one gives a StatusError of 404.
func (c *Client) Job(ctx context.Context, jobID string) (app App, err error) {
	path := "apps/application_" + url.PathEscape(strings.TrimPrefix(jobID, "job_"))
	err = c.getFromActive(ctx, path, url.Values{"deSelects": {unusedFields}}, func(body []byte) (err error) {
		app, err = DecodeObject[App](body, "app")
		return err
	})
	return app, err
}
