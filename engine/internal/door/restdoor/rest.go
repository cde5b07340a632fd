// Package restdoor serves tools at their routes, as their vendor would.
package restdoor

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/backend/simulated"
	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/spec"
)

type restDoor struct {
	gateway   *gateway.Gateway
	hasRoutes bool
	outside   *door.Outside // of the request being served
}

// New returns a door that takes the requests outside Preflight's own paths, if any tool has a route.
func New(g *gateway.Gateway) door.Door {
	return restDoor{gateway: g, hasRoutes: slices.ContainsFunc(g.Suite.Tools, func(t *spec.Tool) bool { return t.Route != nil })}
}

func (d restDoor) Close() {}

// Route calls no request idle, as a tool's route may well end in /events.
func (d restDoor) Route(to door.Target, _ *http.Request) (handler http.Handler, idle bool) {
	first, _, _ := strings.Cut(to.Path, "/")
	d.outside = to.Outside
	if to.Outside != nil || d.hasRoutes && (!to.InTrial || to.Fixed && to.As == nil && first != "tools") {
		return d, false
	}
	return nil, false
}

func (d restDoor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	origin, host := "http://"+r.Host, ""
	if d.outside != nil {
		origin, host = d.outside.Origin(), d.outside.Authority
	} else if door.FromBrowser(r) {
		door.WriteError(w, http.StatusForbidden, "foreign_request", "Use PREFLIGHT_API_URL as it is given, and not from a web page.")
		return
	}
	candidates := findRoutes(d.gateway.Suite.Tools, r.Method, host, r.URL.EscapedPath())
	switch {
	case len(candidates) > 0:
	case d.outside != nil && d.outside.Otherwise != nil:
		d.outside.Otherwise.ServeHTTP(w, r)
		return
	case d.outside == nil && stray(r):
		door.WriteError(w, http.StatusNotFound, "not_found", "Nothing is at this address.")
		return
	}
	body := door.ReadBody(r)
	for _, c := range candidates {
		if args, err := restArgs(c.tool, c.inPath, r, body); matches(d.gateway.Suite, c.tool, args, r.Header) {
			writeBare(w, origin, asSimulated(c.tool, d.gateway.Call(r.Context(), newRequest(c.tool, args, err, r, body))))
			return
		}
	}
	unknown, advice := &spec.Tool{Name: r.Method + " " + r.URL.Path}, "" // no tool's name has a space
	if d.outside != nil {
		unknown.Name = r.Method + " " + origin + r.URL.Path
		advice = "To declare it, give a tool route = " + spec.Literal(unknown.Name) + ". " + door.AdviceFor(host)
	}
	args, err := restArgs(unknown, nil, r, body)
	request := newRequest(unknown, args, err, r, body)
	request.Advice = advice
	writeBare(w, origin, d.gateway.Call(r.Context(), request))
}

// newRequest takes the arguments, or the reason why there are none.
func newRequest(tool *spec.Tool, args map[string]any, invalid error, r *http.Request, body []byte) gateway.Request {
	if invalid != nil {
		return gateway.Request{Door: "rest", Tool: tool.Name, Body: append([]byte(r.URL.RequestURI()+" "), body...), Invalid: invalid}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	invalid = encoder.Encode(args)
	sent := &backend.Sent{Path: r.URL.EscapedPath(), Query: r.URL.RawQuery, Header: r.Header, Body: body}
	return gateway.Request{Door: "rest", Tool: tool.Name, Body: bytes.TrimSpace(text.Bytes()), Invalid: invalid, Sent: sent}
}

// asSimulated gives a success the status, headers and content type of the tool's simulation.
func asSimulated(tool *spec.Tool, reply gateway.Reply) gateway.Reply {
	if tool.Simulation != nil && !tool.Real() && reply.Native == nil && reply.OK() {
		reply.Native = simulated.OverHTTP(tool.Simulation.Reply, reply.Result)
	}
	return reply
}

var (
	probePath = regexp.MustCompile(`^/(favicon\.ico|robots\.txt|\.well-known/.*)?$`)
	trialPath = regexp.MustCompile(`^/[a-z2-7]{26}(/|$)`)
)

// stray reports what browsers and MCP clients send unasked, and what is meant for another trial. The agent is not blamed for it.
func stray(r *http.Request) bool {
	return r.Method == http.MethodOptions || r.Method == http.MethodHead ||
		r.Method == http.MethodGet && probePath.MatchString(r.URL.Path) || trialPath.MatchString(r.URL.Path)
}

// writeBare answers as the vendor would, whose address is origin for the agent.
func writeBare(w http.ResponseWriter, origin string, reply gateway.Reply) {
	for line := range strings.Lines(reply.Notice) {
		w.Header().Add("Preflight-Notice", mime.QEncoding.Encode("utf-8", strings.TrimSpace(line)))
	}
	reply.Notice = ""
	switch native := reply.Native; {
	case native != nil && native.Protocol == backend.HTTP:
		maps.Copy(w.Header(), native.Header.Clone())
		backend.RewriteLinks(w.Header(), func(link string) string {
			if strings.HasPrefix(link, "/") && !strings.HasPrefix(link, "//") {
				return origin + link
			}
			return link
		})
		if reply.RetryAfter > 0 || reply.RetryNow { // a date would have passed by the time of a replay
			w.Header().Set("Retry-After", strconv.Itoa(reply.RetryAfter))
		}
		w.Header().Set("Content-Type", cmp.Or(native.Header.Get("Content-Type"), "application/octet-stream"))
		w.WriteHeader(native.Status)
		_, _ = w.Write(native.Body)
	case reply.Unreadable:
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, door.CutOff)
	case reply.OK():
		door.WriteJSON(w, http.StatusOK, reply.Result)
	default:
		door.WriteAnswer(w, reply.Answer)
	}
}
