package upstream

import (
	"cmp"
	"context"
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
		if value := text(args[name]); slices.ContainsFunc(pathSegments(tool.Route, name, value), func(s string) bool { return strings.Trim(s, ".") == "" }) {
			return failure(http.StatusBadRequest, "invalid_arguments", fmt.Sprintf("%s cannot be %q.", name, value)), nil
		}
	}
	if call.Sent != nil && overridesMethod(call.Sent.Header, tool.Route.Method) {
		return failure(http.StatusBadRequest, "invalid_arguments", "A header that overrides the method would make this another call than "+tool.Name+"."), nil
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := s.request(ctx, call, args)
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
	case status == http.StatusNotModified:
	case status/100 == 3 && call.Sent == nil: // a write is often answered with one, done or not
		return failure(http.StatusBadGateway, "bad_gateway", "The upstream answered with a redirect, which is not followed."), nil
	case status/100 == 3:
		outcome = failure(status, "redirect", http.StatusText(status)+".")
	case status >= 400:
		outcome = errorIn(status, strings.ReplaceAll(strings.ToLower(cmp.Or(http.StatusText(status), "error")), " ", "_"), outcome.Result)
		readRetryAfter(&outcome, response.Header.Get("Retry-After"))
	}
	outcome.RealStatus = status
	outcome.Native = &backend.Native{Protocol: backend.HTTP, Status: status, Header: s.answerHeader(tool.Upstream, request, response), Body: body}
	return outcome, nil
}

func (s *Set) request(ctx context.Context, call backend.Request, args map[string]any) (*http.Request, error) {
	if call.Sent != nil {
		return s.passOn(ctx, call.Tool, call.Sent)
	}
	return s.compose(ctx, call.Tool, args)
}

func overridesMethod(header http.Header, method string) bool {
	other := cmp.Or(header.Get("X-Http-Method-Override"), header.Get("X-Http-Method"), header.Get("X-Method-Override"))
	return other != "" && !strings.EqualFold(other, method)
}

// answerHeader leaves out the session of the upstream's credentials, and makes paths of the links that lead back to it.
func (s *Set) answerHeader(u *spec.Upstream, request *http.Request, response *http.Response) http.Header {
	header := backend.EndToEnd(response.Header)
	header.Del("Set-Cookie")
	base, _ := url.Parse(s.expand(u.HTTPURL)) // the request was made of it
	backend.RewriteLinks(header, func(link string) string {
		target, err := request.URL.Parse(link)
		if err != nil || !strings.EqualFold(target.Host, base.Host) {
			return link
		}
		target.User, target.RawQuery = nil, withoutParams(target.RawQuery, base.RawQuery)
		if path, below := strings.CutPrefix(target.RequestURI(), strings.TrimSuffix(base.EscapedPath(), "/")+"/"); below {
			return "/" + path
		}
		return target.String()
	})
	return header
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
