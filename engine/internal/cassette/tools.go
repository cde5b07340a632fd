package cassette

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/spec/jsonvalue"
)

type tools struct {
	*Tape
	real backend.Backend
}

// Tools puts the tape before a trial's real tools, which a replay never calls.
func (t *Tape) Tools(real backend.Backend) backend.Backend { return tools{t, real} }

func (t tools) Call(request backend.Request) (backend.Outcome, error) {
	var args map[string]any
	_ = jsonvalue.Unmarshal(request.Body, &args)
	// The key is left out, since a good agent makes a new one for each run.
	to, fingerprint := "tool "+request.Tool.Name, request.Tool.Fingerprint(args)
	if t.replaying {
		return t.replay(to, fingerprint)
	}
	outcome, err := t.real.Call(request)
	if err != nil {
		return outcome, err
	}
	answer, _ := json.Marshal(outcome.Answer)
	e := t.add(to, fingerprint)
	t.mu.Lock()
	defer t.mu.Unlock()
	e.Answer = t.mask(string(answer))
	if n := outcome.Native; n != nil {
		e.Protocol, e.Status, e.Header, e.Body = n.Protocol, n.Status, map[string]string{}, t.mask(string(n.Body))
		for name, values := range n.Header {
			e.Header[name] = t.mask(strings.Join(values, ", "))
		}
	}
	return outcome, nil
}

func (t tools) replay(to, request string) (outcome backend.Outcome, err error) {
	e, err := t.find(to, request)
	if err != nil {
		return outcome, err
	}
	if err := jsonvalue.Unmarshal([]byte(t.unmask(e.Answer)), &outcome.Answer); err != nil {
		return outcome, fmt.Errorf("its cassette is damaged: %w; record it again with --record", err)
	}
	if e.Protocol != "" {
		outcome.Native = &backend.Native{Protocol: e.Protocol, Status: e.Status, Header: http.Header{}, Body: []byte(t.unmask(e.Body))}
		for name, value := range e.Header {
			outcome.Native.Header.Set(name, t.unmask(value))
		}
	}
	return outcome, nil
}
