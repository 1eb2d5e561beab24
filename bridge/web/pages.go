package web

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"understudy/bridge/audit"
	"understudy/bridge/watch"
	"understudy/speculator"
)

var (
	//go:embed pages
	pageFiles embed.FS
	//go:embed static
	staticFiles embed.FS
)

var pageFunctions = template.FuncMap{
	"line": audit.OneLine, "short": audit.Short, "count": audit.Count,
	"since":   func(t time.Time) Seconds { return seconds(time.Since(t)) },
	"percent": func(share float64) string { return strconv.Itoa(int(100*share+0.5)) + "%" },
	"states":  func() []string { return states },
	"chart":   chartOf,
	"audit": func(report *audit.Report) (template.HTML, error) {
		var html strings.Builder
		err := report.WriteBody(&html)
		return template.HTML(html.String()), err // html/template wrote it
	},
}

func parsePage(name string) *template.Template {
	return template.Must(template.New("layout.html").Funcs(pageFunctions).ParseFS(pageFiles, "pages/layout.html", "pages/"+name+".html"))
}

// A page is what a template is given.
type page[T any] struct {
	Status
	Query query
	Data  T
}

// A query is that of the page's own address.
type query struct{ url.Values }

// With returns the page's address with one parameter changed.
func (q query) With(name, value string) string {
	changed, _ := url.ParseQuery(q.Encode())
	if changed.Set(name, value); value == "" {
		changed.Del(name)
	}
	return "?" + changed.Encode()
}

type overview struct {
	Cluster
	List JobList
}

func (s *Server) overview(r *http.Request, who viewer) (o overview, err error) {
	if o.Cluster, err = s.cluster(r, who); err == nil {
		o.List, err = s.jobList(r, who)
	}
	return o, err
}

func (s *Server) routePages(mux *http.ServeMux) {
	mux.Handle("GET /{$}", asPage(s, "cluster", s.overview))
	mux.Handle("GET /jobs/{id}", asPage(s, "job", s.job))
	mux.Handle("GET /history", asPage(s, "history", s.history))
	mux.Handle("GET /static/{file}", http.FileServerFS(staticFiles))
	mux.HandleFunc("GET /static/audit.css", func(w http.ResponseWriter, r *http.Request) {
		http.ServeContent(w, r, "audit.css", time.Time{}, strings.NewReader(audit.Style))
	})
}

func asPage[T any](s *Server, name string, build view[T]) http.Handler {
	layout, problem := parsePage(name), parsePage("problem")
	return s.serve("text/html; charset=utf-8", func(r *http.Request) (int, []byte) {
		var html bytes.Buffer
		data, err := build(r, viewerOf(r))
		if err == nil {
			err = layout.Execute(&html, page[T]{s.status(), query{r.URL.Query()}, data})
		}
		if err == nil {
			return http.StatusOK, html.Bytes()
		}
		html.Reset()
		_ = problem.Execute(&html, page[string]{Status: s.status(), Data: err.Error()}) // it has nothing that can fail
		return statusOf(err), html.Bytes()
	})
}

// First is the number of the window's first row, counting from 1.
func (w Window) First() int { return w.Offset + 1 }

// Last is that of its last row, and so the offset of the next window.
func (w Window) Last() int { return min(w.Offset+w.Limit, w.Total) }

// Previous is the offset of the window before.
func (w Window) Previous() int { return max(min(w.Offset, w.Total)-w.Limit, 0) }

// Both adds up the job's maps and reduces.
func (j Job) Both() Phase {
	return Phase{Tasks: j.Map.Tasks + j.Reduce.Tasks, Finished: j.Map.Finished + j.Reduce.Finished, Running: j.Map.Running + j.Reduce.Running}
}

// Restriction names the phases that can have no backup, and why.
func (j Job) Restriction() string {
	var notes []string
	for i, phase := range []Phase{j.Map, j.Reduce} {
		switch name := speculator.Kinds[i].String(); {
		case phase.Tasks == 0:
		case !phase.Speculative:
			notes = append(notes, name+"s: "+string(watch.SpeculationOff))
		case phase.Level == speculator.LevelNone.String():
			notes = append(notes, name+"s: "+string(watch.UnsafeOutput))
		}
	}
	return strings.Join(notes, "; ")
}
