package model

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// Recall returns a transport that gives a parked trial's answers again, up to the call
// that it was parked on, so that the agent comes back to the call that was decided.
func Recall(parked *record.Trial, reveal *strings.Replacer, real http.RoundTripper) http.RoundTripper {
	r := &recall{real: real, reveal: reveal}
	i := slices.IndexFunc(parked.Approvals, func(a record.Approval) bool { return a.Unheard })
	for _, c := range parked.ModelCalls {
		if i >= 0 && c.Answer != nil && c.StartedMS <= parked.Calls[parked.Approvals[i].Call-1].StartedMS {
			r.calls = append(r.calls, c)
		}
	}
	return r
}

type recall struct {
	real   http.RoundTripper
	reveal *strings.Replacer
	mu     sync.Mutex
	calls  []record.ModelCall
}

func (r *recall) RoundTrip(req *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	if answer := r.take(req.URL.Path, body); answer != nil {
		return &http.Response{
			StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {answer.ContentType}},
			Body: io.NopCloser(strings.NewReader(r.reveal.Replace(answer.Body))), Request: req,
		}, nil
	}
	again := req.Clone(req.Context())
	again.Body = http.NoBody
	if len(body) > 0 {
		again.Body = io.NopCloser(bytes.NewReader(body))
	}
	return r.real.RoundTrip(again)
}

// take prefers the same request. A prompt may hold the time, so the next of the same kind will do.
func (r *recall) take(path string, body []byte) *record.ModelAnswer {
	var fields map[string]json.RawMessage
	_ = jsonvalue.Unmarshal(body, &fields)
	request := digest(body)
	alike := func(c record.ModelCall) bool {
		return strings.HasSuffix(path, "/"+strings.ReplaceAll(c.API, "_", "/")) && c.Model == field[string](fields, "model") && c.Streamed == field[bool](fields, "stream")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.calls, func(c record.ModelCall) bool { return alike(c) && c.Answer.Request == request })
	if i < 0 {
		i = slices.IndexFunc(r.calls, alike)
	}
	if i < 0 {
		return nil
	}
	answer := r.calls[i].Answer
	r.calls = slices.Delete(r.calls, i, i+1)
	return answer
}

// Spelled returns the texts that a stream spells out piece by piece, in which a secret
// can be found that no single event holds.
func Spelled(stream string) []any {
	texts := map[string][]byte{}
	var gather func(at string, value any)
	gather = func(at string, value any) {
		switch v := value.(type) {
		case string:
			texts[at] = append(texts[at], v...)
		case []any:
			for _, item := range v {
				gather(at, item)
			}
		case object:
			for name, item := range v {
				gather(at+"."+name, item)
			}
		}
	}
	for events := splitEvents(strings.NewReader(stream)); events.Scan(); {
		var event any
		_ = jsonvalue.Unmarshal(dataOf(events.Bytes()), &event)
		gather("", event)
	}
	var all []any
	for _, text := range texts {
		all = append(all, string(text))
	}
	return all
}
