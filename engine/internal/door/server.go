// Package door serves a trial's gateway over HTTP and MCP. A door only
// translates: everything that decides a call's fate is in the gateway.
package door

import (
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/preflight/preflight/engine/internal/gateway"
)

// A Server is a loopback port that serves one trial at a time. Having the port
// to itself lets a trial know when it has heard the last of its agent.
type Server struct {
	http     http.Server
	listener net.Listener

	mu      sync.Mutex
	trial   *trial
	conns   map[net.Conn]bool
	changed chan struct{} // gets a value when conns changes
	marked  string        // the address of the latest connection
}

type trial struct {
	prefix  string
	gateway *gateway.Gateway
	rest    http.Handler // nil unless a tool has a route
	mounts  map[string]http.Handler
	mcp     *mcpDoor // made on first use
}

// Listen opens a port.
func Listen() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot open a loopback port for the gateway: %w", err)
	}
	s := &Server{listener: listener, conns: map[net.Conn]bool{}, changed: make(chan struct{}, 1)}
	s.http = http.Server{Handler: s, ConnState: s.track, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

// Close closes the port.
func (s *Server) Close() { _ = s.http.Close() }

// URLs are a trial's addresses.
type URLs struct{ HTTP, MCP, API string }

// Open serves a gateway under a new, unguessable path.
func (s *Server) Open(g *gateway.Gateway) URLs {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trial = &trial{prefix: "/" + strings.ToLower(rand.Text()), gateway: g, rest: newRESTDoor(g), mounts: map[string]http.Handler{}}
	base := "http://" + s.listener.Addr().String() + s.trial.prefix
	return URLs{HTTP: base, MCP: base + "/mcp", API: "http://" + s.listener.Addr().String()}
}

// Mount serves a handler below the open trial's path, and returns its address. The handler sees the rest of the path.
func (s *Server) Mount(name string, handler http.Handler) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trial.mounts[name] = handler
	return "http://" + s.listener.Addr().String() + s.trial.prefix + "/" + name
}

// Shut stops serving the gateway, whose agent must have been dismissed.
func (s *Server) Shut() {
	s.mu.Lock()
	last := s.trial
	s.trial = nil
	s.mu.Unlock()
	if last != nil && last.mcp != nil {
		last.mcp.close()
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	t, path, ok := s.trial, "", false
	if t != nil {
		path, ok = strings.CutPrefix(r.URL.Path, t.prefix+"/")
	}
	isMCP := path == "mcp" || path == "mcp/"
	if ok && isMCP && t.mcp == nil {
		t.mcp = newMCPDoor(t.gateway)
	}
	var mounted http.Handler
	first, _, _ := strings.Cut(path, "/")
	if ok {
		mounted = t.mounts[first]
	}
	s.mu.Unlock()
	switch {
	case !ok && t != nil && t.rest != nil:
		t.rest.ServeHTTP(w, r)
	case mounted != nil:
		http.StripPrefix(t.prefix+"/"+first, mounted).ServeHTTP(w, r)
	case !ok:
		writeError(w, http.StatusNotFound, "not_found", "No trial is at this address. Use PREFLIGHT_URL as it is given.")
	case isMCP:
		t.mcp.ServeHTTP(w, r)
	default:
		serveTools(t.gateway, path, w, r)
	}
}

func (s *Server) track(conn net.Conn, state http.ConnState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch state {
	case http.StateNew:
		s.conns[conn], s.marked = true, conn.RemoteAddr().String()
	case http.StateClosed, http.StateHijacked:
		delete(s.conns, conn)
	default:
		return
	}
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// Drain returns once everything that a dead agent sent has been handled, so
// that a call made just before exiting is not lost. Connections are accepted
// in order, so when one of our own has been, all of the agent's have.
func (s *Server) Drain() {
	const patience = 2 * time.Second // only a child that escaped can use it up
	deadline := time.After(patience)
	until := func(done func() bool) {
		for {
			s.mu.Lock()
			finished := done()
			s.mu.Unlock()
			if finished {
				return
			}
			select {
			case <-s.changed:
			case <-deadline:
				deadline = time.After(0)
				return
			}
		}
	}
	if marker, err := net.DialTCP("tcp", nil, s.listener.Addr().(*net.TCPAddr)); err == nil {
		address := marker.LocalAddr().String()
		until(func() bool { return s.marked == address })
		_ = marker.SetLinger(0) // a long run would otherwise use up the ports in TIME_WAIT
		_ = marker.Close()
	}
	until(func() bool { return len(s.conns) == 0 })

	s.mu.Lock()
	defer s.mu.Unlock()
	for conn := range s.conns {
		_ = conn.Close()
	}
}
