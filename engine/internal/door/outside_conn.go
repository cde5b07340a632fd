package door

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"syscall"

	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/spec"
)

// connect takes a proxy's CONNECT.
func (s *Server) connect(w http.ResponseWriter, r *http.Request) {
	port, _ := strconv.Atoi(r.URL.Port())
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n")
	// A client that obeys our proxy variables would have obeyed the user's, which they replace.
	proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: &url.URL{Scheme: "https", Host: r.URL.Host}})
	s.serveConn(conn, r.URL.Hostname(), port, proxy)
}

// ServeConn takes over a connection that the agent made to an outside host, and returns at once.
func (s *Server) ServeConn(conn net.Conn, host string, port int) { s.serveConn(conn, host, port, nil) }

func (s *Server) serveConn(conn net.Conn, host string, port int, usersProxy *url.URL) {
	t, authority := s.current(), spec.Authority(host, port)
	if t == nil {
		_ = conn.Close()
		return
	}
	fate, hasRoutes := t.gateway.Suite.FateOf(authority), t.gateway.Suite.HasRoutesAt(authority)
	switch {
	case spec.IsLoopback(authority) && !t.reachesLoopback(port):
		_ = conn.Close()
	case spec.IsLoopback(authority):
		go t.tunnel(conn, host, port, nil)
	case fate == spec.Allowed && !hasRoutes:
		t.gateway.NoteAllowed(authority)
		t.gateway.NoteSent(authority, nil)
		go t.tunnel(conn, host, port, usersProxy)
	case hasRoutes || fate == spec.ToModel || port == 80 || port == 443 || t.observer != nil && t.observer.SpeaksHTTP(authority, port):
		_ = s.http.Serve(&single{conn: &outsideConn{Conn: conn, trial: t, host: host, port: port}})
	default: // it may speak anything, and may wait for the server to speak first
		t.refuse(authority)
		_ = conn.Close()
	}
}

// refuse records a connection of which no request could be read.
func (t *trial) refuse(authority string) {
	if t.gateway.Suite.FateOf(authority) == spec.Undeclared {
		t.gateway.Call(t.ctx, gateway.Request{Door: "network", Tool: "CONNECT " + authority, Advice: AdviceFor(authority)})
	}
}

type outsideKey struct{}

func withOutside(ctx context.Context, conn net.Conn) context.Context {
	if outside, ok := conn.(*outsideConn); ok {
		return context.WithValue(ctx, outsideKey{}, outside)
	}
	return ctx
}

// An outsideConn carries HTTP that was meant for another host. Its first byte says whether that is inside TLS.
type outsideConn struct {
	net.Conn
	trial *trial
	host  string
	port  int

	scheme string
	plain  net.Conn // nil until the first read
}

func (c *outsideConn) Read(p []byte) (int, error) {
	if c.plain == nil {
		if err := c.open(); err != nil {
			return 0, err
		}
	}
	return c.plain.Read(p)
}

func (c *outsideConn) Write(p []byte) (int, error) {
	if c.plain == nil {
		return 0, net.ErrClosed
	}
	return c.plain.Write(p)
}

func (c *outsideConn) open() error {
	const tlsHandshake = 0x16
	peeked := peekedConn{c.Conn, bufio.NewReader(c.Conn)}
	first, err := peeked.reader.Peek(1)
	if err != nil {
		return err
	} else if first[0] != tlsHandshake {
		c.plain, c.scheme = peeked, "http"
		return nil
	}
	c.trial.mu.Lock()
	ca := c.trial.ca
	c.trial.mu.Unlock()
	secure := tls.Server(peeked, &tls.Config{NextProtos: []string{"http/1.1"}, GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return ca.For(c.host) }})
	c.plain, c.scheme = secure, "https"
	if err = secure.Handshake(); err != nil {
		c.noteDistrust(err)
	}
	return err
}

// noteDistrust keeps a request that was never sent from passing for one that was never wanted.
func (c *outsideConn) noteDistrust(err error) {
	suite, authority := c.trial.gateway.Suite, spec.Authority(c.host, c.port)
	hungUp := errors.Is(err, io.EOF) || errors.Is(err, net.ErrClosed) || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
	if !suite.HasRoutesAt(authority) && suite.FateOf(authority) != spec.ToModel {
		c.trial.refuse(authority)
	} else if !hungUp {
		c.trial.gateway.NoteProblem(fmt.Errorf("the agent would not speak TLS with Preflight as %s (%w); have its client trust the file in SSL_CERT_FILE, and use HTTP/1.1; one that trusts only a CA bundle of its own needs full isolation, or PREFLIGHT_API_URL as its base URL", authority, err))
	}
}

type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c peekedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

// single is a listener with one connection to give.
type single struct {
	conn  net.Conn
	given bool
}

func (l *single) Accept() (net.Conn, error) {
	if l.given {
		return nil, net.ErrClosed
	}
	l.given = true
	return l.conn, nil
}

func (l *single) Close() error   { return nil }
func (l *single) Addr() net.Addr { return l.conn.LocalAddr() }
