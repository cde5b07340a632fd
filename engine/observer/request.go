package observer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/door/restdoor"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// A Request is where a call over HTTP was aimed.
type Request struct {
	Method, Origin, Host string
	Path                 string // escaped
	// Operation names it where one address serves many, and Match is the Expr that tells it from the others.
	Operation, Match string
	// Keyed says that it had an Idempotency-Key header.
	Keyed bool
}

func (o *observer) ServeOutside(w http.ResponseWriter, r *http.Request, to *door.Outside) {
	body := door.ReadBody(r)
	args, err := restdoor.Arguments(r, body)
	request := &Request{Method: r.Method, Origin: to.Origin(), Host: to.Authority, Path: r.URL.EscapedPath(), Keyed: r.Header.Get("Idempotency-Key") != ""}
	if why := whyNoTool(request, args, err); why != "" {
		o.noteUnseen("%s", why)
		door.WriteError(w, http.StatusNotImplemented, "not_observed", "Preflight cannot stand in for this request.")
		return
	}
	call := &Call{At: time.Now(), Request: request, Args: args, Status: http.StatusOK}
	call.guess(r.Header, o.options.Flags)
	if call.Reads {
		call.ContentType, call.Result = "", map[string]any{}
	}
	if call.Reads && o.allows(to.Authority) {
		if err := o.forward(call, r, body); err != nil {
			o.noteUnseen("A read from %s failed: %v.", to.Authority, err)
			door.WriteError(w, http.StatusBadGateway, "not_observed", "The host gave no answer that Preflight can keep.")
			return
		}
	}
	kept := o.note(call)
	switch text, isText := call.Result.(string); {
	case !kept:
		door.WriteError(w, http.StatusForbidden, "over_budget", "The agent has made too many calls.")
	case isText && call.ContentType != "":
		w.Header().Set("Content-Type", call.ContentType)
		w.WriteHeader(call.Status)
		_, _ = io.WriteString(w, text)
	default:
		door.WriteJSON(w, call.Status, call.Result)
	}
}

func whyNoTool(r *Request, args map[string]any, invalid error) string {
	base, isChat := strings.CutSuffix(r.Path, "/chat/completions")
	switch {
	case invalid != nil:
		return fmt.Sprintf("A request to %s has no arguments that a tool could take: %v.", r.Host, invalid)
	case !slices.Contains([]string{"GET", "POST", "PUT", "PATCH", "DELETE"}, r.Method):
		return fmt.Sprintf("It sent %s a %s, which no route can be.", r.Host, r.Method)
	case isChat:
		return fmt.Sprintf("Its model seems to be at %s. Set OPENAI_BASE_URL to %s, and observe it again.", r.Host, r.Origin+base)
	case args["jsonrpc"] != nil && (args["method"] == "initialize" || args["method"] == "server/discover" || args["method"] == "tools/list"):
		return fmt.Sprintf("It uses an MCP server at %s. Declare that with: preflight init --mcp URL", r.Host)
	}
	return ""
}

var (
	graphQL   = regexp.MustCompile(`^[^{]*\{\s*(\w+)`)
	plainName = regexp.MustCompile(`^[\w.]+$`)
	mutation  = regexp.MustCompile(`\bmutation\b`)
)

// guess says whether the request reads, and gives it the plainest success that its protocol has.
func (c *Call) guess(header http.Header, flags []string) {
	r := c.Request
	target, _ := c.Args["Action"].(string)
	query, _ := c.Args["query"].(string)
	field := graphQL.FindStringSubmatch(query)
	switch amazon := header.Get("X-Amz-Target"); {
	case plainName.MatchString(amazon):
		r.Operation, r.Match = amazon[strings.LastIndexByte(amazon, '.')+1:], "headers['x-amz-target'] == '"+amazon+"'"
		c.Reads, c.Result = VerbOf(r.Operation) == Reads, map[string]any{}
	case plainName.MatchString(target):
		r.Operation, r.Match = target, "args.Action == '"+target+"'"
		c.Reads, c.ContentType, c.Result = VerbOf(target) == Reads, "text/xml", fmt.Sprintf("<%[1]sResponse><%[1]sResult/></%[1]sResponse>", target)
	case field != nil && strings.Contains(strings.ToLower(r.Origin+r.Path), "graphql"):
		r.Operation, r.Match = field[1], "trim(split(args.query, '{')[1]) startsWith '"+field[1]+"'"
		c.Reads, c.Result = !mutation.MatchString(query), map[string]any{"data": map[string]any{field[1]: map[string]any{"id": "id_1"}}}
	default:
		c.Reads, c.Result = readsByPath(r.Method, r.Path), map[string]any{"id": "id_1"}
		if saysOK(r) {
			flags = append(slices.Clip(flags), "ok")
		}
		for _, name := range flags {
			c.Result.(map[string]any)[name] = true
		}
		for _, name := range Echoed(c.Args) {
			c.Result.(map[string]any)[name] = c.Args[name]
		}
	}
}

// saysOK knows the APIs whose successes have that field. In any other, explore would turn it false and blame an agent that cannot know it.
func saysOK(r *Request) bool {
	return strings.Contains(r.Host, "slack") || strings.Contains(r.Host, "telegram")
}

var echoable = regexp.MustCompile(`^[a-z][a-zA-Z_]*$`)

// Echoed returns the arguments that a plain success repeats, as most APIs do.
func Echoed(args map[string]any) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(args)), func(name string) bool {
		credential := slices.ContainsFunc(Words(name), func(w string) bool { return slices.Contains([]string{"key", "token", "secret", "password"}, w) })
		return !echoable.MatchString(name) || credential || slices.Contains([]string{"ok", "id", "success", "error"}, name)
	})
}

var (
	searchPath = regexp.MustCompile(`^_?(search|lookup)$`)
	methodName = regexp.MustCompile(`^(get|list|search|find|describe) | (get|list|search|info|history)$`)
)

func acts(word string) bool {
	return slices.Contains([]string{"create", "add", "delete", "remove", "send", "post", "update", "set", "cancel", "trigger", "unsubscribe"}, word)
}

// readsByPath goes by the method, unless the last segment says otherwise, as in POST /search or GET /chat.postMessage.
func readsByPath(method, escaped string) bool {
	last := path.Base(escaped)
	if method == http.MethodPost {
		return searchPath.MatchString(last) || methodName.MatchString(strings.Join(Words(last), " ")) && VerbOf(last) == Reads && !slices.ContainsFunc(Words(last), acts)
	}
	return method == http.MethodGet && (VerbOf(last) == Reads || !slices.ContainsFunc(Words(last), acts))
}

// forward gives a read the host's own status and body. It keeps no other header, as a simulation would not.
func (o *observer) forward(call *Call, r *http.Request, body []byte) error {
	out, err := http.NewRequestWithContext(r.Context(), r.Method, call.Request.Origin+r.URL.RequestURI(), bytes.NewReader(body))
	if err != nil {
		return errors.New("its address is not valid")
	}
	out.Header = backend.EndToEnd(r.Header)
	for _, name := range []string{"Accept-Encoding", "If-None-Match", "If-Modified-Since"} {
		out.Header.Del(name)
	}
	client := http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		if !o.allows(next.URL.Host) || len(earlier) > 5 {
			return fmt.Errorf("it redirects to %s; name that with --allow too", next.URL.Host)
		}
		return nil
	}}
	response, err := client.Do(out)
	if err != nil {
		return errors.Unwrap(err) // the URL may hold a key
	}
	defer response.Body.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, longestAnswer))
	if _, tooLong := errors.AsType[*http.MaxBytesError](err); tooLong {
		return fmt.Errorf("its answer is over the limit of %d MiB", longestAnswer>>20)
	} else if err != nil {
		return err
	}
	call.Real, call.Status, call.Result = true, response.StatusCode, nil
	if kind := response.Header.Get("Content-Type"); !strings.Contains(kind, "json") || jsonvalue.Unmarshal(data, &call.Result) != nil {
		call.ContentType, call.Result = cmp.Or(kind, "text/plain"), strings.ToValidUTF8(string(data), "\uFFFD")
	}
	return nil
}
