// Package service gives a trial's input to an agent that listens, over plain HTTP or A2A.
package service

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/preflight/preflight/engine/internal/agent"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/condition"
)

// A Call is one request to a service, with everything filled in.
type Call struct {
	url, ready *url.URL
	a2a        bool
	body       any
	redactor   *record.Redactor
	client     *http.Client
}

// An Answer is what a service said, in the terms of a program that has ended.
type Answer struct {
	agent.Exit
	record.Response
}

// Send returns when the service has answered or ctx has ended. Reply answers
// its questions. An error means that the agent was never reached.
func (c *Call) Send(ctx context.Context, reply func() any) (Answer, error) {
	if c.a2a {
		return c.sendTask(ctx, reply)
	}
	text, kind := "", "text/plain; charset=utf-8"
	if plain, ok := c.body.(string); ok {
		text = plain
	} else if c.body != nil {
		text, kind = condition.Show(c.body), "application/json"
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url.String(), strings.NewReader(text))
	if err != nil {
		return Answer{}, err
	}
	request.Header.Set("Content-Type", kind)
	response, err := c.client.Do(request)
	if err != nil {
		return c.failure(Answer{}, err)
	}
	defer response.Body.Close()
	answer := Answer{Response: record.Response{Status: response.StatusCode}}
	if answer.Stdout, answer.Leaks, err = agent.Read(response.Body, c.redactor, "the response"); err != nil {
		return c.failure(answer, err)
	}
	if response.StatusCode/100 != 2 {
		answer.Code = response.StatusCode
	}
	return answer, nil
}

// An unsent error is one from before the request had left, and so no doing of the agent's.
type unsent struct{ error }

func (c *Call) failure(answer Answer, err error) (Answer, error) {
	if cause := (unsent{}); errors.As(err, &cause) && answer.TaskState == "" {
		return answer, fmt.Errorf("nothing could be sent to %s: %w; check the URL, and that the service is running", c.url.Host, cause.error)
	}
	if wrapped := new(url.Error); errors.As(err, &wrapped) {
		err = wrapped.Err
	}
	_, leaks, _ := agent.Read(strings.NewReader(err.Error()), c.redactor, "the response")
	text := c.redactor.String(err.Error())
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
