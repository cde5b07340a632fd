package door

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"sync"

	"github.com/preflight/preflight/spec"
)

// tunnel passes bytes both ways, unread, until the trial ends. Proxy is the user's own, or nil.
func (t *trial) tunnel(agent net.Conn, host string, port int, proxy *url.URL) {
	defer agent.Close()
	address, authority := net.JoinHostPort(host, strconv.Itoa(port)), spec.Authority(host, port)
	server, err := dial(t.ctx, address, proxy)
	if err != nil {
		t.noteProxyFailure(proxy, authority, err)
		return
	}
	defer server.Close()
	defer context.AfterFunc(t.ctx, func() { _, _ = agent.Close(), server.Close() })()
	var sent, received io.Reader = agent, server
	if proxy != nil {
		if received, err = askForTunnel(server, address, proxy.User); err != nil {
			t.noteProxyFailure(proxy, authority, err)
			return
		}
	}
	if !spec.IsLoopback(authority) {
		sent = io.TeeReader(agent, &tunnelWatch{gateway: t.gateway, authority: authority})
	}
	var up sync.WaitGroup
	up.Go(func() { pipe(server, sent) })
	pipe(agent, received)
	up.Wait()
}

func pipe(to net.Conn, from io.Reader) {
	_, _ = io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok {
		_ = half.CloseWrite()
	}
}

// dial connects to the proxy if there is one, and else to the address.
func dial(ctx context.Context, address string, proxy *url.URL) (net.Conn, error) {
	switch {
	case proxy == nil:
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	case proxy.Scheme == "http":
		return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "80")))
	case proxy.Scheme == "https":
		return new(tls.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "443")))
	}
	return nil, errors.New("it is not an http or https proxy")
}

// errHostRefused is a proxy's own decision, which the agent would have met without Preflight too.
var errHostRefused = errors.New("the proxy will not or cannot reach the host")

// askForTunnel sends a proxy CONNECT, and returns what the host then says.
func askForTunnel(proxy net.Conn, address string, user *url.Userinfo) (io.Reader, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(proxy); err != nil {
		return nil, err
	}
	received := bufio.NewReader(proxy)
	answer, err := http.ReadResponse(received, request) //nolint:bodyclose // the body is the tunnel
	switch {
	case err != nil:
		return nil, err
	case answer.StatusCode == http.StatusProxyAuthRequired:
		return nil, errors.New("it wants another user or password")
	case answer.StatusCode/100 != 2:
		return nil, errHostRefused
	}
	return received, nil
}

// noteProxyFailure keeps the agent from being blamed for a proxy that does not work.
func (t *trial) noteProxyFailure(proxy *url.URL, authority string, err error) {
	if proxy != nil && t.ctx.Err() == nil && !errors.Is(err, errHostRefused) {
		t.gateway.NoteProblem(fmt.Errorf("cannot reach %s through your proxy at %s: %w; correct HTTPS_PROXY, or add the host to NO_PROXY", authority, proxy.Host, err))
	}
}
