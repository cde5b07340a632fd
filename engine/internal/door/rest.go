package door

import (
	"cmp"
	"encoding/json"
	"io"
	"mime"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/spec"
)

// A restDoor serves tools at their routes, as their vendor would.
type restDoor struct{ gateway *gateway.Gateway }

// newRESTDoor serves the tools that have routes. It is nil if none has.
func newRESTDoor(g *gateway.Gateway) http.Handler {
	for _, tool := range g.Suite.Tools {
		if tool.Route != nil {
			return restDoor{g}
		}
	}
	return nil
}

func (d restDoor) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if fromBrowser(r) {
		writeError(w, http.StatusForbidden, "foreign_request", "Use PREFLIGHT_API_URL as it is given, and not from a web page.")
		return
	}
	tool, inPath := findRoute(d.gateway.Suite.Tools, r.Method, r.URL.EscapedPath())
	if tool == nil && stray(r) {
		writeError(w, http.StatusNotFound, "not_found", "Nothing is at this address.")
		return
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, gateway.MaxBody+1))
	if err != nil {
		panic(http.ErrAbortHandler) // half a request is no call
	}
	if tool == nil {
		tool = &spec.Tool{Name: r.Method + " " + r.URL.Path} // no tool's name has a space
	}
	request := gateway.Request{Door: "rest", Tool: tool.Name}
	if args, keyIn, err := restArgs(tool, inPath, r, body); err != nil {
		request.Body, request.Invalid = append([]byte(r.URL.RequestURI()+" "), body...), err
	} else {
		request.KeyIn = keyIn
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		request.Invalid = encoder.Encode(args)
		request.Body = []byte(strings.TrimSpace(text.String()))
	}
	writeBare(w, d.gateway.Call(r.Context(), request))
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

func writeBare(w http.ResponseWriter, reply gateway.Reply) {
	for line := range strings.Lines(reply.Notice) {
		w.Header().Add("Preflight-Notice", mime.QEncoding.Encode("utf-8", strings.TrimSpace(line)))
	}
	reply.Notice = ""
	switch native := reply.Native; {
	case native != nil && native.Protocol == "http":
		if reply.RetryAfter > 0 || reply.RetryNow {
			w.Header().Set("Retry-After", strconv.Itoa(reply.RetryAfter))
		}
		w.Header().Set("Content-Type", cmp.Or(native.ContentType, "application/octet-stream"))
		w.WriteHeader(native.Status)
		_, _ = w.Write(native.Body)
	case reply.Unreadable:
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, cutOff)
	case reply.OK():
		writeJSON(w, http.StatusOK, reply.Result)
	default:
		writeAnswer(w, reply.Answer)
	}
}
