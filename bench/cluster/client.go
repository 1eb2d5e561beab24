package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Client is a Java program to run against the cluster, as `hadoop jar` would.
type Client struct {
	Main       string            // such as org.apache.hadoop.examples.WordCount
	Jars       []string          // for the client's own class path, such as ExamplesJar
	Properties map[string]string // passed with -D
	LibJars    []string          // passed with -libjars, and so shipped with the job
	Args       []string
}

// ExamplesJar is Hadoop's own jar of WordCount, TeraSort and others.
func (c *Cluster) ExamplesJar() string {
	return filepath.Join(c.install.extras, "hadoop-mapreduce-examples.jar")
}

// Run runs a client to its end, and returns its standard output and error as one text.
func (c *Cluster) Run(ctx context.Context, client Client) (string, error) {
	var args []string
	for _, key := range slices.Sorted(maps.Keys(client.Properties)) {
		args = append(args, "-D", key+"="+client.Properties[key])
	}
	if len(client.LibJars) > 0 {
		args = append(args, "-libjars", strings.Join(client.LibJars, ","))
	}
	var output strings.Builder
	cmd := c.java(ctx, client.Jars, client.Main, append(args, client.Args...)...)
	cmd.Stdout, cmd.Stderr = &output, &output
	exited, err := c.group.start(cmd)
	if err != nil {
		return "", fmt.Errorf("cannot run %s: %w", client.Main, err)
	}
	if err := <-exited; err != nil {
		if cause := cmp.Or(context.Cause(ctx), context.Cause(c.alive)); cause != nil {
			return output.String(), fmt.Errorf("%s: %w", client.Main, cause)
		}
		return output.String(), fmt.Errorf("%s: %w; its output ends:\n%s", client.Main, err, tail(output.String()))
	}
	return output.String(), nil
}

// AMLog returns all that the ApplicationMasters of an application (or job) have logged so far.
func (c *Cluster) AMLog(id string) (string, error) {
	id = strings.Replace(id, "job_", "application_", 1)
	root := os.DirFS(c.Dir)
	files, err := fs.Glob(root, "node-*/logs/"+id+"/container_*_000001/s*") // stderr, stdout, syslog
	if err != nil || len(files) == 0 {
		return "", fmt.Errorf("no ApplicationMaster of %s has a log", id)
	}
	slices.SortStableFunc(files, func(a, b string) int { // by attempt, not by node
		return cmp.Compare(path.Base(path.Dir(a)), path.Base(path.Dir(b)))
	})
	var log strings.Builder
	for _, file := range files {
		text, err := fs.ReadFile(root, file)
		if err != nil {
			return "", err
		}
		log.Write(text)
	}
	return log.String(), nil
}

// GetJSON decodes the reply of one of Hadoop's REST APIs into reply.
func GetJSON[T any](ctx context.Context, url string, reply *T) error {
	return call(ctx, http.MethodGet, url, "", reply)
}

// Kill asks the ResourceManager to kill an application. One that has ended stays as it is.
func (c *Cluster) Kill(ctx context.Context, appID string) error {
	url := c.ResourceManagerURL + "/ws/v1/cluster/apps/" + appID + "/state?user.name=" + c.User
	return call(ctx, http.MethodPut, url, `{"state":"KILLED"}`, &struct{}{})
}

func call[T any](ctx context.Context, method, url, body string, reply *T) error {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 500)) // the status says enough without it
		return fmt.Errorf("%s: %s: %s", url, response.Status, text)
	}
	if err := json.NewDecoder(response.Body).Decode(reply); err != nil {
		return fmt.Errorf("%s: %w", url, err)
	}
	return nil
}
