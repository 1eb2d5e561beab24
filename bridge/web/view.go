package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"understudy/bridge/audit"
)

const (
	usualRows = 50
	maxRows   = 1000
	// maxText is how many bytes are shown of a text that a job's owner chose.
	maxText = 1000
)

// A view builds what one page or call shows to one viewer.
type view[T any] func(r *http.Request, who viewer) (T, error)

// A refusal is an error with its HTTP status.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

func badRequest(name, value, expected string) error {
	return refusal{http.StatusBadRequest, fmt.Sprintf("%s is %.40q: expected %s", name, value, expected)}
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.status
	}
	return http.StatusInternalServerError
}

// inTurn waits until few enough other views are being built.
func (s *Server) inTurn(r *http.Request, build func() (status int, body []byte)) (int, []byte) {
	select {
	case s.turns <- struct{}{}:
		defer func() { <-s.turns }()
		return build()
	case <-r.Context().Done():
		return http.StatusServiceUnavailable, nil
	}
}

func (s *Server) serve(contentType string, build func(r *http.Request) (status int, body []byte)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		status, body := s.inTurn(r, func() (int, []byte) { return build(r) })
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = w.Write(body) // a viewer may leave
	}
}

func asJSON[T any](s *Server, build view[T]) http.Handler {
	return s.serve("application/json", func(r *http.Request) (int, []byte) {
		var body []byte
		value, err := build(r, viewerOf(r))
		if err == nil {
			body, err = json.Marshal(value)
		}
		if err != nil {
			body, _ = json.Marshal(map[string]string{"error": err.Error()})
			return statusOf(err), append(body, '\n')
		}
		return http.StatusOK, append(body, '\n')
	})
}

func parameter(r *http.Request, name string) string {
	return strings.TrimSpace(r.URL.Query().Get(name))
}

func number(r *http.Request, name string, fallback, least, most int) (int, error) {
	text := parameter(r, name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		return 0, badRequest(name, text, fmt.Sprintf("a whole number from %d to %d", least, most))
	}
	return n, nil
}

// A Window is the part of a list that a reply holds.
type Window struct {
	Total  int `json:"total"`
	Offset int `json:"offset"`
	Limit  int `json:"limit"`
}

func window[T any](r *http.Request, all []T) ([]T, Window, error) {
	limit, limitErr := number(r, "limit", usualRows, 1, maxRows)
	offset, offsetErr := number(r, "offset", 0, 0, 1_000_000)
	if err := errors.Join(limitErr, offsetErr); err != nil {
		return nil, Window{}, err
	}
	return all[min(offset, len(all)):min(offset+limit, len(all))], Window{len(all), offset, limit}, nil
}

// Seconds are a number for scripts, and words for people.
type Seconds float64

func seconds(d time.Duration) Seconds { return Seconds(math.Round(d.Seconds()*10) / 10) }

func (s Seconds) String() string { return audit.Millis(s * 1000).String() }

func clip(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return clip(err.Error())
}
