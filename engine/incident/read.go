// Package incident turns a production trace into a scenario.
package incident

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// A call is one tool call of a trace.
type call struct {
	Tool   string `json:"tool"`
	Input  any    `json:"input"`
	Output any    `json:"output"`
	Error  any    `json:"error"`
	// Committed, where a log knows it, says whether a failed write took effect.
	Committed *bool `json:"committed"`

	answered bool // the trace holds the output
	started  float64
}

// A Trace is what an agent was asked, and its tool calls in order.
type Trace struct {
	input any
	calls []call
}

// Read reads OTLP JSON, whole or one export a line, or calls, one a line or in a list. TraceID picks one trace of several.
func Read(name, text, traceID string) (*Trace, error) {
	trace, spans := &Trace{}, []span{}
	line, counted := 1, 0
	decoder := json.NewDecoder(strings.NewReader(text))
	listed := strings.HasPrefix(strings.TrimSpace(text), "[")
	if listed {
		_, _ = decoder.Token()
	}
	for {
		if listed && !decoder.More() {
			if _, err := decoder.Token(); err != nil {
				return nil, fmt.Errorf("%s ends before its list does; export it again", name)
			}
			listed = false
		}
		var raw json.RawMessage
		start := len(text) - len(strings.TrimLeft(text[decoder.InputOffset():], ", \t\r\n"))
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			break
		} else if err != nil && strings.Contains(err.Error(), "exceeded max depth") {
			return nil, fmt.Errorf("%s:%d: the entry's %w", name, line, cmp.Or(spec.CheckDepth([]byte(text[start:])), err))
		} else if err != nil {
			return nil, fmt.Errorf("%s:%d is not JSON: %w; give OTLP JSON, or one JSON object a line", name, line, err)
		}
		if err := spec.CheckDepth(raw); err != nil {
			return nil, fmt.Errorf("%s:%d: the entry's %w", name, line, err)
		}
		var entry struct {
			call
			export
		}
		if err := jsonvalue.Unmarshal(raw, &entry); err != nil {
			return nil, fmt.Errorf(`%s:%d is neither an OTLP export nor a call such as {"tool": "…", "input": {…}, "output": …}`, name, line)
		}
		switch {
		case entry.ResourceSpans != nil:
			spans = append(spans, entry.spans()...)
		case entry.Tool != "":
			entry.answered = bytes.Contains(raw, []byte(`"output"`))
			trace.calls = append(trace.calls, entry.call)
		case entry.Input != nil && len(trace.calls) == 0:
			trace.input = entry.Input
		default:
			return nil, fmt.Errorf(`%s:%d names no tool; each line needs "tool", but for a first one that gives only the agent's "input"`, name, line)
		}
	}
	if err := trace.addSpans(spans, traceID); err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	if len(trace.calls) == 0 {
		return nil, fmt.Errorf("%s has no tool call; a span needs gen_ai.tool.name, or mcp.method.name tools/call", name)
	}
	slices.SortStableFunc(trace.calls, func(a, b call) int { return cmp.Compare(a.started, b.started) })
	return trace, nil
}
