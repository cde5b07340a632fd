package upstream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/spec"
)

func (s *Set) callREST(ctx context.Context, call backend.Request, args map[string]any) (backend.Outcome, error) {
	tool := call.Tool
	// An empty or dotted segment would name another route than the tool's, which no policy has judged.
	for _, name := range tool.Route.Params {
		if value := text(args[name]); strings.Trim(value, ".") == "" {
			return failure(http.StatusBadRequest, "invalid_arguments", fmt.Sprintf("%s cannot be %q.", name, value)), nil
		}
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := s.request(ctx, tool, cmp.Or(call.KeyIn, tool.KeyIn), args)
	if err != nil {
		return backend.Outcome{}, err
	}
	response, err := s.client(tool.Upstream).Do(request)
	if err != nil && !connected.Load() {
		return backend.Outcome{}, fmt.Errorf("the upstream %s cannot be reached: %w; check its http_url and headers", tool.Upstream.Name, errors.Unwrap(err))
	} else if err != nil {
		return lost(ctx), nil
	}
	defer response.Body.Close()
	body, err := readAnswer(response.Body)
	if err != nil {
		return lost(ctx), nil
	}
	status, outcome := response.StatusCode, success(decode(body))
	switch {
	case status/100 == 3: // a write is often answered with one, done or not
		return failure(http.StatusBadGateway, "bad_gateway", "The upstream answered with a redirect, which is not followed."), nil
	case status >= 400:
		outcome = errorIn(status, strings.ReplaceAll(strings.ToLower(cmp.Or(http.StatusText(status), "error")), " ", "_"), outcome.Result)
		readRetryAfter(&outcome, response.Header.Get("Retry-After"))
	}
	outcome.RealStatus = status
	outcome.Native = &backend.Native{Protocol: "http", Status: status, ContentType: response.Header.Get("Content-Type"), Body: body}
	return outcome, nil
}

// readRetryAfter lets the header alone decide, in seconds or as a date.
func readRetryAfter(outcome *backend.Outcome, header string) {
	outcome.RetryAfter, outcome.RetryNow = 0, false
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds >= 0 {
		setRetryAfter(outcome, seconds)
	} else if date, err := http.ParseTime(header); err == nil {
		setRetryAfter(outcome, time.Until(date).Seconds())
	}
}

// request puts each argument in the path, the key's header, or else the query or the body. It uses args up.
func (s *Set) request(ctx context.Context, tool *spec.Tool, keyIn spec.KeyPlace, args map[string]any) (*http.Request, error) {
	route, header := tool.Route, http.Header{"Accept": {"application/json"}}
	if key := text(args[tool.IdempotencyKey]); tool.IdempotencyKey != "" && key != "" && keyIn.Header {
		header.Set(tool.KeyHeader(), key)
		if !keyIn.Args && !slices.Contains(slices.Concat(route.Params, route.Query), tool.IdempotencyKey) {
			delete(args, tool.IdempotencyKey)
		}
	}
	path := route.Path
	for _, name := range route.Params {
		path = strings.ReplaceAll(path, "{"+name+"}", url.PathEscape(text(args[name])))
		delete(args, name)
	}
	base, query, _ := strings.Cut(s.expand(tool.Upstream.HTTPURL), "?")
	inQuery := map[string]any{}
	for _, name := range route.Query {
		inQuery[name] = args[name]
		delete(args, name)
	}
	query = strings.Trim(query+"&"+form(inQuery, tool.Upstream.Form), "&")
	var body []byte
	switch {
	case route.Method == http.MethodGet || route.Method == http.MethodDelete:
		query = strings.Trim(query+"&"+form(args, tool.Upstream.Form), "&")
	case tool.Upstream.Form:
		body = []byte(form(args, true))
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	default:
		body, _ = json.Marshal(args)
		header.Set("Content-Type", "application/json")
	}
	request, err := http.NewRequestWithContext(ctx, route.Method, strings.TrimSuffix(base, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("the http_url of %s and the route do not make a URL", tool.Upstream.Name)
	}
	request.URL.RawQuery, request.Header = query, header
	request.GetBody = nil // without it, Go cannot send the body twice
	return request, nil
}

// form writes objects as a[b]=c, and lists as a[0]=b or, without indexes, as a repeated name.
func form(args map[string]any, indexes bool) string {
	values := url.Values{}
	var add func(name string, value any)
	add = func(name string, value any) {
		switch v := value.(type) {
		case nil:
		case map[string]any:
			for field, item := range v {
				add(name+"["+field+"]", item)
			}
		case []any:
			for i, item := range v {
				if indexes {
					add(fmt.Sprintf("%s[%d]", name, i), item)
				} else {
					add(name, item)
				}
			}
		default:
			values.Add(name, text(v))
		}
	}
	for name, value := range args {
		add(name, value)
	}
	return values.Encode()
}

func text(value any) string {
	if plain, ok := value.(string); ok || value == nil {
		return plain
	}
	data, _ := json.Marshal(value)
	return string(data)
}
