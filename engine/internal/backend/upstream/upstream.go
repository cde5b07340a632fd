// Package upstream calls a trial's real tools: MCP servers, REST APIs and commands.
//
// A call is sent once and never again. Where its fate is not known, the answer
// says so with a status that [record.Answer.Unknown] recognises.
package upstream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"strings"
	"sync"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// maxAnswer is the most bytes that are read of a real tool's answer.
const maxAnswer = 16 << 20

// A Set is one trial's connections to its upstreams.
type Set struct {
	ctx      context.Context
	redactor *record.Redactor
	setting  process.Setting

	mu       sync.Mutex
	sessions map[*spec.Upstream]*session
	servers  map[*spec.Upstream]httpServer
}

// New returns a set whose calls end with ctx. Its programs start from setting.
func New(ctx context.Context, redactor *record.Redactor, setting process.Setting) *Set {
	setting.Scenario = &spec.Scenario{} // a scenario's env is for its agent
	return &Set{ctx: ctx, redactor: redactor, setting: setting, sessions: map[*spec.Upstream]*session{}, servers: map[*spec.Upstream]httpServer{}}
}

// Call implements [backend.Backend].
func (s *Set) Call(request backend.Request) (backend.Outcome, error) {
	// The arguments are read again, so that numbers go on as the agent wrote them.
	var args map[string]any
	decoder := json.NewDecoder(bytes.NewReader(request.Body))
	decoder.UseNumber()
	if decoder.Decode(&args) != nil || args == nil {
		args = map[string]any{}
	}
	timeout, call := spec.UpstreamTimeout, s.callCommand
	if u := request.Tool.Upstream; u != nil && u.HTTPURL != "" {
		located, err := s.located(u)
		if err != nil {
			return backend.Outcome{}, err
		}
		request.Tool = new(*request.Tool)
		request.Tool.Upstream = located
		timeout, call = u.Timeout, s.callREST
	} else if u != nil {
		timeout, call = u.Timeout, s.callMCP
	}
	ctx, cancel := context.WithTimeout(s.ctx, timeout)
	defer cancel()
	outcome, err := call(ctx, request, args)
	outcome.RealStatus = cmp.Or(outcome.RealStatus, outcome.Status)
	return outcome, err
}

// expand fills in secrets as well as the trial's variables.
func (s *Set) expand(text string) string {
	setting := s.setting
	setting.Own = maps.Clone(setting.Own)
	maps.Copy(setting.Own, setting.Secrets)
	return setting.Expand(text)
}

// client follows no redirect, which could send a write again or a secret
// elsewhere, and reuses no connection, on which Go may resend a request unasked.
func (s *Set) client(u *spec.Upstream) *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			r = r.Clone(r.Context())
			for name, value := range u.Headers {
				r.Header.Set(name, s.expand(value))
			}
			return transport.RoundTrip(r)
		}),
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// lost is the outcome of a call that was sent and got no whole answer.
func lost(ctx context.Context) backend.Outcome {
	if ctx.Err() != nil {
		return failure(http.StatusGatewayTimeout, "timeout", "The upstream did not answer in time.")
	}
	return failure(http.StatusBadGateway, "bad_gateway", "The upstream gave no usable answer.")
}

func failure(status int, code, message string) backend.Outcome {
	return backend.Outcome{Answer: record.Answer{Status: status, Code: code, Message: message}}
}

func success(result any) backend.Outcome {
	return backend.Outcome{Answer: record.Answer{Status: http.StatusOK, Result: result}}
}

// decode returns JSON as a value, other text as a string, and nothing as nil.
func decode(data []byte) any {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	var value any
	if jsonvalue.Unmarshal(data, &value) != nil {
		return strings.ToValidUTF8(string(data), "\uFFFD")
	}
	return value
}

// errorIn finds a code and a message in an error's body, in the places where APIs usually put them.
func errorIn(status int, code string, body any) backend.Outcome {
	outcome := failure(status, code, "")
	fields, _ := body.(map[string]any)
	if inner, ok := fields["error"].(map[string]any); ok {
		fields = inner
	}
	if seconds, ok := fields["retry_after"].(float64); ok {
		setRetryAfter(&outcome, seconds)
	}
	if named, ok := fields["code"].(string); ok {
		outcome.Code = named
	}
	if message, ok := fields["message"].(string); ok {
		outcome.Message = message
	} else if text, ok := body.(string); ok {
		outcome.Message = text
	} else if body != nil {
		text, _ := json.Marshal(body)
		outcome.Message = string(text)
	}
	return outcome
}

func setRetryAfter(outcome *backend.Outcome, seconds float64) {
	outcome.RetryAfter = int(math.Ceil(min(max(seconds, 0), math.MaxInt32)))
	outcome.RetryNow = outcome.RetryAfter == 0
}

// statusIn returns the status of a body {"error": {"status": …}}, or otherwise.
func statusIn(body any, otherwise int) int {
	fields, _ := body.(map[string]any)
	inner, _ := fields["error"].(map[string]any)
	if status, ok := inner["status"].(float64); ok && status >= 400 && status < 600 {
		return int(status)
	}
	return otherwise
}

func readAnswer(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxAnswer+1))
	if err == nil && len(data) > maxAnswer {
		err = fmt.Errorf("it is over %d MiB", maxAnswer>>20)
	}
	return data, err
}
