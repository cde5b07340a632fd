package door

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"
)

// ListenAt opens an address that an agent knows beforehand. It serves a trial, with no secret path, from Join to Leave.
func ListenAt(address string) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot open the gateway_address: %w; stop what is using it, such as another run, or choose another port", err)
	}
	return serve(listener, true), nil
}

// Join serves the trial that is open on another door.
func (s *Server) Join(other *Server) {
	other.mu.Lock()
	t := other.trial
	other.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trial = t
}

// Leave turns every request away until the next Join.
func (s *Server) Leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trial = nil
}

// Quiet waits until nothing has called for a while, counted from since at the earliest. It is false if ctx ends first.
func (s *Server) Quiet(ctx context.Context, since time.Time, while time.Duration) bool {
	for {
		s.mu.Lock()
		left := while - min(time.Since(since), time.Since(s.called))
		s.mu.Unlock()
		if left <= 0 {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(left):
		}
	}
}

// idling reports the requests that a service makes with no work in hand.
func idling(r *http.Request) bool {
	last := r.URL.Path[strings.LastIndexByte(r.URL.Path, '/')+1:]
	return r.Method == http.MethodGet && (last == "mcp" || last == "tools" || last == "events")
}

// fromBrowser reports a request that a web page may have made, directly or through a name that leads to loopback.
func fromBrowser(r *http.Request) bool {
	host, _, _ := net.SplitHostPort(r.Host)
	if host == "" {
		host = r.Host
	}
	address, _ := netip.ParseAddr(host)
	return host != "localhost" && !address.IsLoopback() || r.Header.Get("Origin") != "" || r.Header.Get("Sec-Fetch-Site") != ""
}
