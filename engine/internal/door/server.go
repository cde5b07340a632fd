package door

import (
	"context"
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
	"github.com/preflight/preflight/spec"
)

// A Server is a loopback port that serves one trial at a time. Having the port
// to itself lets a trial know when all of its agent's requests are in.
type Server struct {
	http     http.Server
	listener *listener
	fixed    bool // at an address that an agent knows beforehand

	mu      sync.Mutex
	trial   *trial
	conns   map[net.Conn]bool
	changed chan struct{} // gets a value when conns changes
	marked  string        // the address of the latest connection

	working   int           // requests in flight, but for those that only idle
	workEnded chan struct{} // closed when the last of them ends; nil while there is none
	called    time.Time     // when the latest ended
}

// Listen opens a port.
func Listen() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot open a loopback port for the gateway: %w", err)
	}
	return serve(listener, false), nil
}

func serve(port net.Listener, fixed bool) *Server {
	s := &Server{listener: &listener{port.(*net.TCPListener), make(chan struct{}, 1)}, fixed: fixed, conns: map[net.Conn]bool{}, changed: make(chan struct{}, 1)}
	s.http = http.Server{Handler: s, ConnState: s.track, ConnContext: withOutside, ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = s.http.Serve(s.listener) }()
	return s
}

// Close closes the port.
func (s *Server) Close() { _ = s.http.Close() }

// URLs are a trial's addresses.
type URLs struct{ HTTP, MCP, API string }

// Open serves a gateway under a new, unguessable path.
func (s *Server) Open(g *gateway.Gateway, doors []Opener) URLs {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trial = &trial{prefix: "/" + strings.ToLower(rand.Text()), gateway: g, mounts: map[string]http.Handler{}}
	for _, open := range doors {
		s.trial.doors = append(s.trial.doors, open(g))
	}
	s.trial.ctx, s.trial.cancel = context.WithCancel(context.Background())
	base := "http://" + s.listener.Addr().String() + s.trial.prefix
	return URLs{HTTP: base, MCP: base + "/mcp", API: "http://" + s.listener.Addr().String()}
}

// Mount serves a handler below the open trial's path, and returns its address. The handler sees the rest of the path.
func (s *Server) Mount(name string, handler http.Handler) string {
	t := s.current()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.mounts[name] = handler
	return "http://" + s.listener.Addr().String() + t.prefix + "/" + name
}

// Host gives a URL of its own to the agent that runs next, and to each of its parts.
func (s *Server) Host(agent *spec.Agent) {
	t := s.current()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.host = agent
}

func (s *Server) current() *trial {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.trial
}

// Shut stops serving the gateway, whose agent must have been dismissed.
func (s *Server) Shut() {
	if last := s.current(); last != nil {
		s.Leave()
		last.close()
	}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodConnect {
		s.connect(w, r)
		return
	}
	if s.fixed && outsideOf(r) == nil && FromBrowser(r) {
		WriteError(w, http.StatusForbidden, "foreign_request", "The gateway takes no request from a browser, or for a host other than loopback.")
		return
	}
	s.mu.Lock()
	t := s.trial
	id := r.Header.Get("Preflight-Trial-Id")
	made, isOutside := r.Context().Value(outsideKey{}).(*outsideConn)
	stray := t == nil || s.fixed && id != "" && id != t.gateway.TrialID || isOutside && made.trial != t
	s.mu.Unlock()
	if stray {
		if !Idling(r) {
			defer s.work()()
		}
		WriteError(w, http.StatusNotFound, "not_found", noTrial)
		return
	}
	defer t.reportPanic()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	prefix := t.prefix
	if s.fixed {
		prefix = ""
	}
	handler, idle := t.route(prefix, r)
	if !idle {
		defer s.work()()
	}
	handler.ServeHTTP(w, r.WithContext(ctx))
}

// Forget keeps the connections of a service that lives on from holding up a later Drain.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.conns)
}

func (s *Server) track(conn net.Conn, state http.ConnState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch state {
	case http.StateNew:
		s.conns[conn] = true
		if _, outside := conn.(*outsideConn); !outside {
			s.marked = conn.RemoteAddr().String()
		}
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
