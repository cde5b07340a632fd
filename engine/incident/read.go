// Package incident turns a production trace into a scenario.
package incident

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// A Trace is what an agent was asked, and its tool calls in order.
type Trace struct {
	input        any
	calls        []*call
	earlierCalls int // those of earlier turns, which are left out
	// whole, if the user spoke several times, is the trace from the first message on. Only it has turns.
	whole *Trace
	turns []turn
}

const needsChat = "give a --suite whose agent has a chat block"

// Warning says what the scenario will lack, if anything.
func (t *Trace) Warning() string {
	if len(t.calls) == 0 {
		return "the trace shows no tool call, so the scenario has only its input; if the agent called tools, check that they are traced"
	} else if t.earlierCalls > 0 {
		return fmt.Sprintf("calls before the latest user message are left out (%d); to import an earlier turn, cut the log after it, or to import them all, %s", t.earlierCalls, needsChat)
	} else if t.whole != nil {
		return fmt.Sprintf("only one of the user's %d messages is kept; to import them all, %s", len(t.whole.turns), needsChat)
	}
	return ""
}

// ReadFile is [Read] for a file.
func ReadFile(path, traceID string) (*Trace, error) {
	text, err := spec.ReadText(path)
	if err == nil {
		return Read(path, text, traceID)
	}
	if format := binaryFormat(path); format != "" {
		return nil, fmt.Errorf("%s is %s, which import does not read; give %s", path, format, readFormats)
	}
	return nil, err
}

// Read reads JSON, whole, in a list or one entry a line, and tells its format by its fields. TraceID picks one trace of several.
func Read(name, text, traceID string) (*Trace, error) {
	var found contents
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
			return nil, fmt.Errorf("%s:%d is not JSON: %w; give %s", name, line, err, readFormats)
		}
		var entry any
		if err := cmp.Or(spec.CheckDepth(raw), jsonvalue.Unmarshal(raw, &entry)); err != nil {
			return nil, fmt.Errorf("%s:%d: the entry's %w", name, line, err)
		}
		if err := found.add(entry); err != nil {
			return nil, fmt.Errorf("%s:%d %w", name, line, err)
		}
	}
	trace, err := found.choose(hexID(traceID))
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	return trace, nil
}

// contents is what a file holds.
type contents struct {
	callLog  Trace
	spans    []*span
	messages messageLog
}

func (c *contents) add(entry any) error {
	items, isList := entry.([]any)
	resources := getList(entry, "resourceSpans", "resource_spans", "batches")
	switch {
	case isList:
		return c.addAll(items...)
	case getText(entry, "tool") != "":
		return c.addCall(entry)
	case resources != nil:
		c.spans = append(c.spans, otlpSpans(resources)...)
	case isJaegerTrace(entry):
		c.spans = append(c.spans, jaegerSpans(entry)...)
	case isLangfuseTrace(entry):
		c.spans = append(c.spans, langfuseSpans(entry)...)
	case isConsoleSpan(entry):
		c.spans = append(c.spans, consoleSpan(entry))
	case isLangfuseObservation(entry):
		c.spans = append(c.spans, langfuseSpan(entry))
	case unreadFormat(entry) != "":
		return fmt.Errorf("is %s, which import does not read; give %s", unreadFormat(entry), readFormats)
	case isMessage(entry) || isModelExchange(entry):
		c.messages.add(entry)
	case get(entry, "input") != nil && len(c.callLog.calls) == 0:
		c.callLog.input = get(entry, "input")
	default:
		return c.addWrapped(entry)
	}
	return nil
}

func (c *contents) addAll(entries ...any) error {
	for _, entry := range entries {
		if err := c.add(entry); err != nil {
			return err
		}
	}
	return nil
}

// addWrapped looks inside the envelope of an API or a logger.
func (c *contents) addWrapped(entry any) error {
	var inner []any
	for _, name := range []string{"result", "trace", "traces", "Traces", "data", "runs", "spans", "request", "response", "body"} {
		switch value := get(entry, name).(type) {
		case map[string]any, []any:
			inner = append(inner, value)
		}
	}
	if inner == nil {
		return fmt.Errorf("names no tool, and is in no known format; give %s", readFormats)
	}
	return c.addAll(inner...)
}

func (c *contents) addCall(entry any) error {
	added := &call{Tool: getText(entry, "tool"), Input: get(entry, "input"), Output: get(entry, "output"), Error: get(entry, "error"), answered: has(entry, "output")}
	if committed, ok := get(entry, "committed").(bool); ok {
		added.Committed = &committed
	} else if get(entry, "committed") != nil {
		return errors.New(`has a "committed" that is not true or false`)
	}
	c.callLog.calls = append(c.callLog.calls, added)
	return nil
}

// traces returns every trace and its id. The conversations of a message log are numbered from 1.
func (c *contents) traces() (ids []string, byID map[string]*Trace) {
	type identity struct {
		trace, id, name string
		started         float64
	}
	spans, seen := map[string][]*span{}, map[identity]bool{}
	for _, s := range c.spans {
		if spans[s.trace] == nil {
			ids = append(ids, s.trace)
		}
		// An exporter that retries sends a span twice.
		if key := (identity{s.trace, s.id, s.name, s.started}); s.id == "" || !seen[key] {
			spans[s.trace], seen[key] = append(spans[s.trace], s), true
		}
	}
	byID = map[string]*Trace{}
	for _, id := range ids {
		byID[id] = fromSpans(spans[id])
	}
	for i, talk := range c.messages {
		id := strconv.Itoa(i + 1)
		ids, byID[id] = append(ids, id), talk.trace()
	}
	return ids, byID
}

// choose returns the trace with that id, or else the only one that has calls, or else the only one that has an input.
func (c *contents) choose(id string) (*Trace, error) {
	ids, byID := c.traces()
	var withCalls, withInput []string
	for _, id := range ids {
		if len(byID[id].calls) > 0 {
			withCalls = append(withCalls, id)
		} else if byID[id].input != nil {
			withInput = append(withInput, id)
		}
	}
	choices := withCalls
	if len(choices) == 0 {
		choices = withInput
	}
	trace := byID[id]
	switch {
	case id == "" && len(withCalls) == 0 && len(c.callLog.calls) > 0:
		return &c.callLog, nil
	case len(choices) == 0 && len(c.callLog.calls) > 0:
		return nil, errors.New("is a log of calls, which has no trace ids; leave out --trace")
	case len(choices) == 0:
		return nil, errors.New("has no tool call; a span needs gen_ai.tool.name, an mcp.method.name of tools/call, or the kind TOOL")
	case id == "" && len(choices) == 1:
		trace = byID[choices[0]]
	case id == "" || trace == nil || len(trace.calls) == 0 && trace.input == nil:
		return nil, fmt.Errorf("has the traces %q; choose one with --trace", choices[:min(len(choices), 10)])
	}
	if len(c.callLog.calls) > 0 || c.callLog.input != nil {
		trace.whole = nil // nothing says to which turn those belong
	}
	trace.calls = append(c.callLog.calls, trace.calls...)
	if c.callLog.input != nil {
		trace.input = c.callLog.input
	}
	return trace, nil
}
