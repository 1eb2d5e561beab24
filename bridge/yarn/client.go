// Package yarn reads the ResourceManager's REST API, and reaches application
// masters through its web proxy. It only ever sends GET.
package yarn

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"understudy/bridge/secure"
	"understudy/conf"
)

const (
	defaultTimeout = 15 * time.Second
	// maxReplyBytes holds the tasks of the largest watched job, or 30,000 nodes.
	maxReplyBytes = 64 << 20
	maxRedirects  = 3
)

// Options say how to reach a cluster.
type Options struct {
	ResourceManagers []string // base URLs, such as "http://rm1:8088"
	WebProxy         string   // base URL, if the proxy runs on its own
	User             string   // sent as user.name, for simple authentication

	Transport http.RoundTripper // nil for plain connections
	Timeout   time.Duration     // of one request with its reply; 0 for 15 s
}

// OptionsFrom finds the cluster in its site files, with the Kerberos and TLS that it asks for.
func OptionsFrom(config *conf.Config) (Options, error) {
	managers, err := config.ResourceManagers()
	if err != nil {
		return Options{}, err
	}
	proxy, err := config.WebProxy()
	if err != nil {
		return Options{}, err
	}
	transport, err := secure.NewTransport(config, append([]string{proxy}, managers...))
	if err != nil {
		return Options{}, err
	}
	user := cmp.Or(os.Getenv("HADOOP_USER_NAME"), os.Getenv("USER"), "understudy")
	return Options{ResourceManagers: managers, WebProxy: proxy, User: user, Transport: transport}, nil
}

// A Client is safe for concurrent use.
type Client struct {
	options Options
	http    *http.Client
	active  atomic.Pointer[ResourceManager] // nil until one is chosen
}

// NewClient makes no request.
func NewClient(options Options) *Client {
	if options.Transport == nil {
		// Not the default transport: like Hadoop's clients, ignore HTTP_PROXY.
		options.Transport = &http.Transport{MaxIdleConnsPerHost: 8, IdleConnTimeout: 30 * time.Second}
	}
	c := &Client{options: options}
	c.http = &http.Client{
		Transport:     options.Transport,
		Timeout:       cmp.Or(options.Timeout, defaultTimeout),
		CheckRedirect: c.checkRedirect,
	}
	return c
}

// Close drops idle connections. The client stays usable.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// checkRedirect follows a standby to the same page of another of the cluster's
// own servers, and nothing else: a job's owner chooses where the proxy points.
func (c *Client) checkRedirect(next *http.Request, via []*http.Request) error {
	own := func(base string) bool { return strings.EqualFold(base, next.URL.Scheme+"://"+next.URL.Host) }
	if len(via) > maxRedirects || next.URL.Path != via[0].URL.Path ||
		!own(c.options.WebProxy) && !slices.ContainsFunc(c.options.ResourceManagers, own) {
		return http.ErrUseLastResponse
	}
	c.active.Store(nil) // so that later requests skip the detour
	// A standby may drop the query, and with it our filters.
	next.URL.RawQuery = via[0].URL.RawQuery
	next.Header["Cookie"] = via[0].Header["Cookie"]
	return nil
}

// A StatusError is a reply other than 200.
type StatusError struct {
	Status int
	Detail string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("HTTP %d %s: %s", e.Status, http.StatusText(e.Status), e.Detail)
}

// get fetches a JSON reply and hands it to decode.
func (c *Client) get(ctx context.Context, address string, query url.Values, cookie string, decode func([]byte) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.URL.RawQuery = query.Encode()
	if c.options.User != "" {
		request.URL.RawQuery = strings.TrimPrefix(request.URL.RawQuery+"&user.name="+url.QueryEscape(c.options.User), "&")
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "understudy")
	if cookie != "" {
		request.Header.Set("Cookie", cookie)
	}
	body, err := c.send(request)
	if err == nil {
		err = decode(body)
	} else if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("no reply within %s: %w", c.http.Timeout, err)
	}
	if err != nil {
		return fmt.Errorf("GET %s: %w", address, err)
	}
	return nil
}

func (c *Client) send(request *http.Request) ([]byte, error) {
	response, err := c.http.Do(request)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // without a second copy of the URL
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	body = bytes.TrimPrefix(body, []byte("\ufeff"))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, &StatusError{response.StatusCode, describeFailure(response, body)}
	case err != nil:
		return nil, err
	case len(body) >= maxReplyBytes:
		return nil, fmt.Errorf("the reply is larger than the limit of %d MiB", maxReplyBytes>>20)
	}
	return body, nil
}

func describeFailure(response *http.Response, body []byte) string {
	if target, err := response.Location(); err == nil {
		return fmt.Sprintf("not following a redirect to %.200q", target.Redacted())
	}
	if strings.HasPrefix(response.Header.Get("WWW-Authenticate"), "Negotiate") {
		return "the server asks for Kerberos"
	}
	var reply struct {
		RemoteException struct {
			Message string `json:"message"`
		} `json:"RemoteException"`
	}
	if json.Unmarshal(body, &reply) == nil && reply.RemoteException.Message != "" {
		return fmt.Sprintf("%.200q", reply.RemoteException.Message)
	}
	return excerpt(body)
}

// excerpt quotes the start of a reply that is not what was asked for.
func excerpt(body []byte) string {
	return fmt.Sprintf("%.120q", strings.Join(strings.Fields(string(body[:min(len(body), 1024)])), " "))
}
