package incident

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// These are the parts of OTLP JSON that matter here. Protobuf's own JSON reader would not do, as OTLP writes ids in hex.
type export struct {
	ResourceSpans []struct {
		ScopeSpans []struct{ Spans []span }
	}
}

type span struct {
	TraceID, SpanID, ParentSpanID, Name string
	StartTimeUnixNano                   json.Number
	Attributes                          attributes
	Events                              []struct{ Attributes attributes }
	Status                              struct {
		Code    any
		Message string
	}
}

type attributes []struct {
	Key   string
	Value anyValue
}

type anyValue struct {
	StringValue           *string
	BoolValue             *bool
	IntValue, DoubleValue json.Number
	ArrayValue            *struct{ Values []anyValue }
	KvlistValue           *struct{ Values attributes }
}

func (e export) spans() (all []span) {
	for _, resource := range e.ResourceSpans {
		for _, scope := range resource.ScopeSpans {
			all = append(all, scope.Spans...)
		}
	}
	return all
}

func (v anyValue) plain() any {
	switch {
	case v.StringValue != nil:
		return *v.StringValue
	case v.BoolValue != nil:
		return *v.BoolValue
	case v.ArrayValue != nil:
		items := []any{}
		for _, item := range v.ArrayValue.Values {
			items = append(items, item.plain())
		}
		return items
	case v.KvlistValue != nil:
		fields := map[string]any{}
		for _, field := range v.KvlistValue.Values {
			fields[field.Key] = field.Value.plain()
		}
		return fields
	}
	if number := cmp.Or(v.IntValue, v.DoubleValue); number != "" {
		return jsonvalue.Number(number.String())
	}
	return nil
}

// get returns the first of the attributes that is there. Instrumentations write structures as JSON text.
func (as attributes) get(keys ...string) (value any, ok bool) {
	for _, key := range keys {
		for _, a := range as {
			if a.Key == key {
				value = a.Value.plain()
				if text, isText := value.(string); isText && spec.CheckDepth([]byte(text)) == nil && json.Valid([]byte(text)) {
					_ = jsonvalue.Unmarshal([]byte(text), &value)
				}
				return value, true
			}
		}
	}
	return nil, false
}

func (as attributes) text(keys ...string) string {
	if value, ok := as.get(keys...); ok {
		return fmt.Sprint(value)
	}
	return ""
}

func (s span) tool() string {
	name := s.Attributes.text("gen_ai.tool.name", "mcp.tool.name")
	if name == "" && s.Attributes.text("mcp.method.name") == "tools/call" {
		return strings.TrimPrefix(s.Name, "tools/call ")
	}
	return name
}

func (t *Trace) addSpans(spans []span, traceID string) error {
	var traces []string
	byID, listed := map[string]span{}, map[string]bool{}
	for _, s := range spans {
		byID[s.SpanID] = s
		if s.tool() != "" && !listed[s.TraceID] {
			traces, listed[s.TraceID] = append(traces, s.TraceID), true
		}
	}
	if len(traces) > 1 && traceID == "" || traceID != "" && !slices.Contains(traces, traceID) {
		return fmt.Errorf("has tool calls in the traces %q; choose one with --trace", traces[:min(len(traces), 10)])
	}
	spans = slices.DeleteFunc(spans, func(s span) bool { return len(traces) == 0 || s.TraceID != cmp.Or(traceID, traces[0]) })
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(a.started(), b.started()) })
	for _, s := range spans {
		if t.input == nil {
			t.input = s.prompt()
		}
		if s.tool() != "" && !s.repeats(byID) {
			t.calls = append(t.calls, s.call())
		}
	}
	return nil
}

func (s span) started() float64 {
	at, _ := s.StartTimeUnixNano.Float64()
	return at
}

// repeats reports a span inside another for the same tool: the framework, the MCP client and the server each make one.
func (s span) repeats(byID map[string]span) bool {
	parent, ok := byID[s.ParentSpanID]
	const deepest = 100 // parents may form a circle
	for range deepest {
		if !ok || s.ParentSpanID == "" || parent.tool() == s.tool() {
			return ok && s.ParentSpanID != ""
		}
		parent, ok = byID[parent.ParentSpanID]
	}
	return false
}

func (s span) call() call {
	c := call{Tool: s.tool(), started: s.started()}
	c.Input, _ = s.Attributes.get("gen_ai.tool.call.arguments", "tool_arguments")
	c.Output, c.answered = s.Attributes.get("gen_ai.tool.call.result", "tool_response")
	if kind := s.Attributes.text("error.type"); kind != "" || s.Status.Code == 2.0 || s.Status.Code == "STATUS_CODE_ERROR" {
		said := s.Status.Message
		for _, event := range s.Events {
			kind, said = cmp.Or(kind, event.Attributes.text("exception.type")), cmp.Or(said, event.Attributes.text("exception.message"))
		}
		status, _ := s.Attributes.get("http.response.status_code")
		c.Error = map[string]any{"type": kind, "message": said, "status": status}
	}
	return c
}

// prompt returns the first thing that a user said, where the span holds the messages.
func (s span) prompt() any {
	value, _ := s.Attributes.get("gen_ai.input.messages")
	var messages []struct {
		Role  string
		Parts []struct{ Type, Content string }
	}
	data, _ := json.Marshal(value)
	_ = jsonvalue.Unmarshal(data, &messages) // what has another shape is left out
	for _, message := range messages {
		for _, part := range message.Parts {
			if message.Role == "user" && part.Type == "text" {
				return part.Content
			}
		}
	}
	return nil
}
