package door

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/internal/authority"
	"github.com/preflight/preflight/spec"
)

// Outside is the host that a request was meant for.
type Outside struct {
	Scheme    string
	Authority string // as [spec.Authority] gives it
	// Otherwise takes a request that fits no tool's route. Without it, the request is a call to an unknown tool.
	Otherwise http.Handler
}

// Origin is the start of the host's URLs.
func (o *Outside) Origin() string { return o.Scheme + "://" + o.Authority }

// AdviceFor gives the lines that would settle what becomes of a host.
func AdviceFor(authority string) string {
	return fmt.Sprintf("To let it through, add network { allow = [%s] }; to refuse it without blame, network { block = [%[1]s] }", spec.Literal(authority))
}

// Certify has the open trial answer for outside hosts under that CA.
func (s *Server) Certify(ca *authority.Authority) {
	t := s.current()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ca = ca
}

// outsideOf returns nil for a request that is meant for the door itself.
func outsideOf(r *http.Request) *Outside {
	if conn, ok := r.Context().Value(outsideKey{}).(*outsideConn); ok {
		return &Outside{Scheme: conn.scheme, Authority: spec.Authority(conn.host, conn.port)}
	}
	if !r.URL.IsAbs() || r.URL.Host == fmt.Sprint(r.Context().Value(http.LocalAddrContextKey)) {
		return nil
	}
	port, _ := strconv.Atoi(r.URL.Port())
	return &Outside{Scheme: r.URL.Scheme, Authority: spec.Authority(r.URL.Hostname(), port)}
}

// routeOutside is called with the trial's lock held.
func (t *trial) routeOutside(to *Outside, r *http.Request) http.Handler {
	if spec.IsLoopback(to.Authority) { // from a client that ignores NO_PROXY
		if port, _ := strconv.Atoi(r.URL.Port()); !t.reachesLoopback(cmp.Or(port, 80)) {
			return blockedHost
		}
		return t.passThrough(to)
	}
	switch t.gateway.Suite.FateOf(to.Authority) {
	case spec.Allowed:
		to.Otherwise = t.watched(to.Authority, t.passThrough(to))
	case spec.Blocked:
		to.Otherwise = blockedHost
		if !spec.IsTelemetry(to.Authority) { // a trace repeats all that the agent read
			to.Otherwise = t.watched(to.Authority, blockedHost)
		}
	case spec.ToModel:
		to.Otherwise = t.toModel(to)
	case spec.Undeclared:
		if t.observer != nil {
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { t.observer.ServeOutside(w, r, to) })
		}
	}
	for _, d := range t.doors {
		if handler, _ := d.Route(Target{Outside: to}, r); handler != nil {
			return handler
		}
	}
	return refusal(http.StatusNotFound, "not_found", noTrial)
}

var blockedHost = refusal(http.StatusForbidden, "blocked", "This host is blocked during the trial.")

func (t *trial) toModel(to *Outside) http.Handler {
	proxy := t.mounts["model"]
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if proxy == nil || strings.HasSuffix(r.URL.Path, "/traces/ingest") { // the OpenAI Agents SDK's telemetry
			blockedHost.ServeHTTP(w, r)
			return
		}
		vendor, base := t.gateway.Suite.ModelAt(to.Authority)
		rest, below := strings.CutPrefix(r.URL.Path, base)
		if below {
			rest = "/v1" + rest
		} else {
			rest = strings.TrimPrefix(rest, "/openai") // Azure's paths
		}
		if rest == "/v1/messages" { // one base_url may serve both APIs
			vendor = "anthropic"
		}
		r = r.Clone(r.Context())
		r.URL = &url.URL{Path: "/" + vendor + rest, RawQuery: r.URL.RawQuery}
		proxy.ServeHTTP(w, r)
	})
}

func (t *trial) passThrough(to *Outside) http.Handler {
	return &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(p *httputil.ProxyRequest) {
		if !spec.IsLoopback(to.Authority) {
			t.gateway.NoteAllowed(to.Authority)
		}
		p.Out.URL.Scheme, p.Out.URL.Host = to.Scheme, to.Authority
	}}
}
