package model

import (
	"slices"

	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// An askedCall is completed when the trial ends.
type askedCall struct {
	record  *record.AskedCall
	id      string
	offered []string // the tools that the request named
}

// noteAsked records the calls in an answer.
func (x *exchange) noteAsked(data []byte, streamed bool) {
	if x.api == other {
		return
	}
	calls, _ := dialects[x.api].read(parseAnswer(data, streamed).documents)
	if len(calls) == 0 {
		return
	}
	offered := x.offeredTools()
	x.call.Asked = make([]record.AskedCall, len(calls))
	x.mu.Lock()
	defer x.mu.Unlock()
	for i, call := range calls {
		asked := &x.call.Asked[i]
		asked.Tool = call.name
		if err := jsonvalue.Unmarshal([]byte(call.args), &asked.Args); err != nil || jsonvalue.Deeper(asked.Args, gateway.MaxDepth) {
			asked.Args = nil
		}
		x.asked = append(x.asked, askedCall{asked, call.id, offered})
	}
}

func (r *request) offeredTools() (names []string) {
	for _, tool := range slices.Concat(field[[]object](r.fields, "tools"), field[[]object](r.fields, "functions")) {
		names = append(names, asText(with(with(tool, asObject(tool["function"])), asObject(tool["custom"]))["name"]))
	}
	return names
}

// noteAnswered notes the calls that the request has a result for.
func (x *exchange) noteAnswered() {
	if x.api == other {
		return
	}
	conversation := x.conversation()
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, message := range conversation {
		for _, result := range dialects[x.api].resultsIn(asObject(message)) {
			x.answered[result.id] = true
		}
	}
}

func (p *Proxy) completeAsked() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, call := range p.asked {
		call.record.Answered = p.answered[call.id]
		call.record.Listed = p.Gateway.Suite.Tool(call.record.Tool) != nil && p.Gateway.Listed(call.record.Tool, call.offered)
	}
}
