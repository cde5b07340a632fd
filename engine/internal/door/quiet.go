package door

import (
	"context"
	"net/http"
	"path"
	"slices"
	"time"
)

// Quiet waits until no request has been in flight for a while, counted from since at the earliest. It is false if ctx ends first.
func (s *Server) Quiet(ctx context.Context, since time.Time, while time.Duration) bool {
	for {
		s.mu.Lock()
		left, ended := while-min(time.Since(since), time.Since(s.called)), s.workEnded
		s.mu.Unlock()
		var passed <-chan time.Time
		if ended == nil && left <= 0 {
			return true
		} else if ended == nil {
			passed = time.After(left)
		}
		select {
		case <-ctx.Done():
			return false
		case <-ended:
		case <-passed:
		}
	}
}

// work counts a request as in flight until done is called.
func (s *Server) work() (done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.working++
	if s.working == 1 {
		s.workEnded = make(chan struct{})
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.called = time.Now()
		s.working--
		if s.working == 0 {
			close(s.workEnded)
			s.workEnded = nil
		}
	}
}

// Idling reports the requests that a service makes with no work in hand, some of which stay open for as long as it lives.
func Idling(r *http.Request) bool {
	return r.Method == http.MethodGet && slices.Contains([]string{"mcp", "tools", "events"}, path.Base(r.URL.Path)) ||
		slices.Contains([]string{"subscriptions/listen", "tools/list"}, r.Header.Get("Mcp-Method"))
}
