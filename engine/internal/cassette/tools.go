package cassette

import (
	"encoding/json"
	"fmt"

	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

type tools struct {
	*Tape
	real gateway.Upstreams
}

// Tools puts the tape before a trial's real tools, which a replay never calls.
func (t *Tape) Tools(real gateway.Upstreams) gateway.Upstreams { return tools{t, real} }

func (t tools) Call(tool *spec.Tool, body []byte, relay gateway.Relay) (gateway.Outcome, error) {
	var args map[string]any
	_ = jsonvalue.Unmarshal(body, &args)
	// The key is left out, since a good agent makes a new one for each run.
	to, request := "tool "+tool.Name, tool.Fingerprint(args)
	if t.replaying {
		return t.replay(to, request)
	}
	outcome, err := t.real.Call(tool, body, relay)
	if err != nil {
		return outcome, err
	}
	answer, _ := json.Marshal(outcome.Answer)
	e := t.add(to, request)
	t.mu.Lock()
	defer t.mu.Unlock()
	e.Answer = t.mask(string(answer))
	if n := outcome.Native; n != nil {
		e.Protocol, e.Status, e.Header, e.Body = n.Protocol, n.Status, map[string]string{"Content-Type": n.ContentType}, t.mask(string(n.Body))
	}
	return outcome, nil
}

func (t tools) replay(to, request string) (outcome gateway.Outcome, err error) {
	e, err := t.find(to, request)
	if err != nil {
		return outcome, err
	}
	if err := jsonvalue.Unmarshal([]byte(t.unmask(e.Answer)), &outcome.Answer); err != nil {
		return outcome, fmt.Errorf("its cassette is damaged: %w; record it again with --record", err)
	}
	if e.Protocol != "" {
		outcome.Native = &gateway.Native{Protocol: e.Protocol, Status: e.Status, ContentType: e.Header["Content-Type"], Body: []byte(t.unmask(e.Body))}
	}
	return outcome, nil
}
