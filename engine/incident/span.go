package incident

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A span is a step of a trace, whichever format held it. Its methods know what each instrumentation calls things:
// OpenTelemetry's gen_ai and mcp, OpenInference, Langfuse, Google ADK, OpenLLMetry and Vercel's AI SDK.
type span struct {
	trace, id, parent, name string
	started                 float64 // in nanoseconds
	attributes              map[string]any
	failed                  bool
	message                 string
	exception               any // the attributes of the latest exception event
}

func (s *span) addEvent(attributes any) {
	if get(attributes, "exception.type", "exception.message") != nil {
		s.exception = attributes
	}
}

func (s *span) text(keys ...string) string { return getText(s.attributes, keys...) }

// value decodes an attribute, as instrumentations write structures as JSON text.
func (s *span) value(keys ...string) any { return decoded(get(s.attributes, keys...)) }

func (s *span) kind() string {
	return strings.ToLower(s.text("openinference.span.kind", "langfuse.observation.type", "traceloop.span.kind"))
}

// tool returns the name of the tool that the span calls, if any.
func (s *span) tool() string {
	name := s.text("gen_ai.tool.name", "mcp.tool.name", "ai.toolCall.name")
	switch {
	case name == "(merged tools)" || s.name == "execute_tool (merged)": // ADK's summary of parallel calls
		return ""
	case name != "":
		return name
	case s.text("mcp.method.name") == "tools/call":
		return strings.TrimPrefix(s.name, "tools/call ")
	case s.kind() == "tool" || s.kind() == "retriever" || strings.HasPrefix(s.name, "execute_tool "):
		return cmp.Or(s.text("tool.name", "traceloop.entity.name"), strings.TrimPrefix(s.name, "execute_tool "))
	}
	return ""
}

var (
	inputKeys  = []string{"input.value", "langfuse.observation.input", "traceloop.entity.input"}
	outputKeys = []string{"output.value", "langfuse.observation.output", "traceloop.entity.output"}

	argumentKeys = append([]string{"gen_ai.tool.call.arguments", "tool_arguments", "gcp.vertex.agent.tool_call_args", "ai.toolCall.args"}, inputKeys...)
	resultKeys   = append([]string{"gen_ai.tool.call.result", "tool_response", "gcp.vertex.agent.tool_response", "ai.toolCall.result"}, outputKeys...)
)

func (s *span) call() *call {
	c := &call{Tool: s.tool(), Input: s.value(argumentKeys...), started: s.started, optional: s.kind() == "retriever"}
	const unknown = "<not specified>" // ADK's word
	if id := s.text("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id"); id != unknown {
		c.id = id
	}
	// With content capture off, ADK writes {} for every result.
	uncaptured := s.text(resultKeys...) == "{}" && s.text("gcp.vertex.agent.tool_response") == "{}"
	if result := s.value(resultKeys...); get(s.attributes, resultKeys...) != nil && !uncaptured && get(result, "result") != unknown {
		c.setResult(result, false)
	}
	return c
}

func (s *span) httpStatus() float64 {
	return getNumber(s.attributes, "http.response.status_code", "http.status_code")
}

// ownError returns the span's error, whatever happened inside it.
func (s *span) ownError() *spanError {
	kind := s.text("error.type")
	if kind == "" && !s.failed && s.text("langfuse.observation.level") != "ERROR" && s.httpStatus() < 400 {
		return nil
	}
	return &spanError{
		kind:    cmp.Or(kind, getText(s.exception, "exception.type")),
		message: cmp.Or(s.message, s.text("langfuse.observation.status_message"), getText(s.exception, "exception.message")),
		status:  s.httpStatus(),
	}
}

// conversation returns the messages that the span sent to a model, and the model's answer.
func (s *span) conversation() *conversation {
	c := &conversation{}
	c.add(s.messages([]string{"gen_ai.input.messages", "gcp.vertex.agent.llm_request", "ai.prompt.messages"}, []string{"llm.input_messages.", "gen_ai.prompt."}, inputKeys))
	c.add(s.messages([]string{"gen_ai.output.messages", "gcp.vertex.agent.llm_response"}, []string{"llm.output_messages.", "gen_ai.completion."}, outputKeys))
	return c
}

// messages reads one attribute that holds them all, else attributes for their fields, else a general one.
func (s *span) messages(whole, prefixes, general []string) any {
	if value := s.value(whole...); value != nil {
		return value
	}
	for _, prefix := range prefixes {
		if messages := unflatten(s.attributes, prefix); len(messages) > 0 {
			return messages
		}
	}
	return s.value(general...)
}

// task returns what an agent or a whole trace was given, where that is plain text and not messages.
func (s *span) task() string {
	input := s.value("langfuse.trace.input")
	if input == nil && (s.parent == "" || s.kind() == "agent" || s.kind() == "chain") {
		input = s.value(inputKeys...)
	}
	text, _ := input.(string)
	return cmp.Or(text, getText(input, "input", "question", "query", "task"))
}

// unflatten makes a list of messages from keys such as llm.input_messages.0.message.tool_calls.1.tool_call.id.
func unflatten(attributes map[string]any, prefix string) []any {
	const deepest = 12
	root := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		rest, ok := strings.CutPrefix(key, prefix)
		if !ok {
			continue
		}
		node, path := root, strings.SplitN(rest, ".", deepest)
		for _, name := range path[:len(path)-1] {
			if name == "message" || name == "tool_call" || name == "message_content" { // these only name an item's type
				continue
			}
			child, ok := node[name].(map[string]any)
			if !ok {
				child = map[string]any{}
				node[name] = child
			}
			node = child
		}
		node[path[len(path)-1]] = attributes[key]
	}
	messages, _ := withLists(root).([]any)
	return messages
}

// withLists turns objects whose keys are numbers into lists.
func withLists(value any) any {
	fields, ok := value.(map[string]any)
	if !ok {
		return value
	}
	numbered := map[int]any{}
	for name, field := range fields {
		fields[name] = withLists(field)
		if n, err := strconv.Atoi(name); err == nil {
			numbered[n] = fields[name]
		}
	}
	if len(numbered) == 0 {
		return fields
	}
	var items []any
	for _, n := range slices.Sorted(maps.Keys(numbered)) {
		items = append(items, numbered[n])
	}
	return items
}
