package upstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/spec"
)

// An httpServer is the running program of an upstream that has both a command and an http_url.
type httpServer struct {
	process *process.Process
	port    string
}

func (h httpServer) stop() process.Exit {
	h.process.Stop()
	return h.process.Wait()
}

// Port returns where the upstream's program listens. It starts the program, unless this set or its trial has.
func (s *Set) Port(ctx context.Context, u *spec.Upstream) (port string, err error) {
	if port := s.setting.Own[u.PortVariable()]; port != "" {
		return port, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	server, running := s.servers[u]
	if running {
		return server.port, nil
	}
	if server.port, err = process.FreePort(); err != nil {
		return "", err
	}
	setting := s.setting
	setting.Agent, setting.Own = u.Program, maps.Clone(setting.Own)
	setting.Own[spec.UpstreamPort] = server.port
	if server.process, err = process.Start(s.own(setting.Command(u.Program.Command))); err != nil {
		return "", fmt.Errorf("the upstream %s did not start: %w", u.Name, err)
	}
	if err := server.awaitListening(ctx, s.expand(atPort(u, server.port).HTTPURL), max(u.Timeout, spec.UpstreamTimeout)); err != nil {
		return "", errors.New(strings.TrimSpace(fmt.Sprintf("the upstream %s %v; its command must stay in the foreground and listen on $(%s)\n%s",
			u.Name, err, spec.UpstreamPort, server.stop().LastLines(10))))
	}
	s.servers[u] = server
	return server.port, nil
}

func (h httpServer) awaitListening(ctx context.Context, address string, limit time.Duration) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return errors.New("has an http_url that is not a URL")
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", parsed.Host); err == nil {
			return conn.Close()
		}
		select {
		case <-h.process.Exited():
			return errors.New("exited before it listened")
		case <-ctx.Done():
			return errors.New("did not listen in time")
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// located returns the upstream with the port of its program, if it has one, in its address and headers.
func (s *Set) located(u *spec.Upstream) (*spec.Upstream, error) {
	if !u.StartsHTTP() {
		return u, nil
	}
	port, err := s.Port(s.ctx, u)
	return atPort(u, port), err
}

func atPort(u *spec.Upstream, port string) *spec.Upstream {
	fill := strings.NewReplacer("$("+spec.UpstreamPort+")", port).Replace
	u = new(*u)
	u.HTTPURL, u.Headers = fill(u.HTTPURL), maps.Clone(u.Headers)
	for name, value := range u.Headers {
		u.Headers[name] = fill(value)
	}
	return u
}
