package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// A serviceRequest is one request to a service, with everything filled in.
type serviceRequest struct {
	url, ready *url.URL
	body       any
	redactor   *record.Redactor
	client     *http.Client
}

// A response is what a service said, in the terms of a program that has ended.
type response struct {
	process.Exit
	record.Response
	at    time.Time // when the exchange was over
	asked time.Time // when an A2A task put the question that got no reply
}

// post sends the input over plain HTTP.
func (r *serviceRequest) post(ctx context.Context, run *Run) (response, error) {
	text, kind := "", "text/plain; charset=utf-8"
	if plain, ok := r.body.(string); ok {
		text = plain
	} else if r.body != nil {
		text, kind = condition.Show(r.body), "application/json"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url.String(), strings.NewReader(text))
	if err != nil {
		return response{}, err
	}
	request.Header.Set("Content-Type", kind)
	got, err := r.client.Do(request)
	if err != nil {
		return r.failure(response{}, err)
	}
	defer got.Body.Close()
	answer := response{Response: record.Response{Status: got.StatusCode}}
	if answer.Stdout, answer.Leaks, err = process.Read(got.Body, r.redactor, "the response"); err != nil {
		return r.failure(answer, err)
	}
	if got.StatusCode/100 != 2 {
		answer.Code = got.StatusCode
		return answer, nil
	}
	var said *spec.Expr
	if chat := run.Setting.Agent.Chat; chat != nil {
		said = chat.Said
	}
	words, err := wordsIn(answer.Stdout.String(), got.Header.Get("Content-Type"), said, run.SeeksClaims)
	if err != nil {
		return answer, fmt.Errorf("its words cannot be found in its answer: %w", err)
	}
	run.User.Hear(words, 0)
	if words != answer.Stdout.String() { // a stream may spell a secret in pieces
		_, leaks, _ := process.Read(strings.NewReader(words), r.redactor, "the response")
		answer.Leaks = append(answer.Leaks, slices.DeleteFunc(leaks, func(leak record.Leak) bool { return slices.Contains(answer.Leaks, leak) })...)
		if len(answer.Leaks) > 0 { // and redaction would miss it there
			answer.Stdout = record.Output{Head: words}
		}
	}
	return answer, nil
}

// An unsent error is one from before the request had left, and so no doing of the agent's.
type unsent struct{ error }

func (r *serviceRequest) failure(answer response, err error) (response, error) {
	if cause := (unsent{}); errors.As(err, &cause) && answer.TaskState == "" {
		return answer, fmt.Errorf("nothing could be sent to %s: %w; check the URL, and that the service is running", r.url.Host, cause.error)
	}
	if wrapped := new(url.Error); errors.As(err, &wrapped) {
		err = wrapped.Err
	}
	_, leaks, _ := process.Read(strings.NewReader(err.Error()), r.redactor, "the response")
	text := r.redactor.String(err.Error())
	answer.Code, answer.Failure, answer.Leaks = 1, strings.ToValidUTF8(text[:min(len(text), 64<<10)], ""), append(answer.Leaks, leaks...)
	return answer, nil
}

// A transport adds the call's headers. It reuses no connection, so Go never sends a request again.
type transport struct {
	header http.Header
	next   http.Transport
}

func newClient(header http.Header) *http.Client {
	return &http.Client{
		Transport: &transport{header: header, next: http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}},
		// A redirect would take the secrets and the trial's addresses elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	request = request.Clone(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}))
	maps.Copy(request.Header, t.header)
	response, err := t.next.RoundTrip(request)
	if err != nil && !connected.Load() {
		err = unsent{err}
	}
	return response, err
}
