package incident

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// A conversation is what users said and what the model called. Its messages are OpenAI's (chat or responses),
// Anthropic's, Gemini's, LangChain's or OpenTelemetry's, which differ in little but their names.
type conversation struct {
	turns        []turn
	calls        []*call
	waiting      map[string][]*call // for a result, by id or else by tool
	strayResults []*call            // their calls are not in these messages
	said         string             // the agent's words, if its latest message was only words
}

// A turn is a user's message.
type turn struct {
	text      string
	firstCall int    // the index of the first call after it
	answers   string // the agent's words just before it
}

func (c *conversation) latest() turn {
	if len(c.turns) == 0 {
		return turn{}
	}
	return c.turns[len(c.turns)-1]
}

func (c *conversation) addTurn(text string) {
	c.turns, c.said = append(c.turns, turn{text, len(c.calls), c.said}), ""
}

// repeatsTurns reports whether the user's messages begin with those of an earlier request.
func (c *conversation) repeatsTurns(earlier *conversation) bool {
	return len(c.turns) >= len(earlier.turns) && slices.EqualFunc(c.turns[:len(earlier.turns)], earlier.turns, func(a, b turn) bool { return a.text == b.text })
}

func (c *conversation) includes(text any) bool {
	return slices.ContainsFunc(c.turns, func(t turn) bool { return t.text == text })
}

// add takes a message, a list of them, or a request or response that holds them.
func (c *conversation) add(value any) {
	if items, ok := value.([]any); ok {
		for _, item := range items {
			c.add(item)
		}
		return
	}
	role := getText(value, "role", "type")
	switch role {
	case "user", "human", "assistant", "ai", "model":
		c.addMessage(value, role == "user" || role == "human")
	case "tool", "function":
		if !c.addParts(getList(value, "parts", "content")) {
			c.addResult(getText(value, "tool_call_id"), getText(value, "name"), get(value, "content", "contents"), get(value, "status") == "error")
		}
	case "function_call", "custom_tool_call":
		c.addCall(getText(value, "call_id"), getText(value, "name"), get(value, "arguments", "input"))
	case "function_call_output", "custom_tool_call_output":
		c.addResult(getText(value, "call_id"), "", get(value, "output"), false)
	case "mcp_call":
		c.addCall(getText(value, "id"), getText(value, "name"), get(value, "arguments"))
		c.addResult(getText(value, "id"), "", get(value, "error", "output"), get(value, "error") != nil)
	case "", "constructor":
		for _, name := range []string{"messages", "contents", "input", "choices", "message", "output", "content", "kwargs"} {
			if inner := get(value, name); inner != nil {
				c.add(inner)
			}
		}
	}
}

func (c *conversation) addMessage(message any, fromUser bool) {
	content := get(message, "content", "parts", "contents")
	parts, _ := content.([]any)
	// Results come back in the user's role, and begin no turn.
	if aboutTools := c.addParts(parts); aboutTools {
		return
	} else if text := textOf(content); fromUser && text != "" {
		c.addTurn(text)
	} else if text != "" {
		c.said = text
	}
	for _, request := range getList(message, "tool_calls") {
		function := get(request, "function", "custom")
		if function == nil {
			function = request
		}
		c.addCall(getText(request, "id"), getText(function, "name"), get(function, "arguments", "args", "input"))
	}
	if function := get(message, "function_call"); function != nil {
		c.addCall("", getText(function, "name"), get(function, "arguments"))
	}
}

// addParts takes the calls and results among a message's parts, and reports whether there were any.
func (c *conversation) addParts(parts []any) (found bool) {
	for _, part := range parts {
		kind := getText(part, "type")
		if inner := get(part, "function_call", "functionCall"); inner != nil {
			kind, part = "tool_call", inner
		} else if inner := get(part, "function_response", "functionResponse"); inner != nil {
			kind, part = "tool_result", inner
		}
		id, tool := getText(part, "tool_use_id", "toolCallId", "id"), getText(part, "name", "toolName")
		switch kind {
		case "tool_use", "mcp_tool_use", "tool_call", "tool-call":
			c.addCall(id, tool, get(part, "input", "arguments", "args"))
			found = found || tool != ""
		case "tool_result", "mcp_tool_result", "tool_call_response", "tool-result":
			c.addResult(id, tool, get(part, "content", "response", "result", "output"), get(part, "is_error") == true)
			found = true
		}
	}
	return found
}

func (c *conversation) addCall(id, tool string, arguments any) {
	if tool == "" {
		return
	}
	if c.waiting == nil {
		c.waiting = map[string][]*call{}
	}
	added, key := &call{Tool: tool, Input: decoded(arguments), id: id}, cmp.Or(id, tool)
	c.calls, c.waiting[key], c.said = append(c.calls, added), append(c.waiting[key], added), ""
}

// errorText matches how frameworks tell a model that a tool failed, as OpenAI's messages have no flag for it.
var errorText = regexp.MustCompile(`^(?:\w*(?i:error|exception):|Error (?:executing|calling) tool|An error occurred while running the tool)`)

func (c *conversation) addResult(id, tool string, content any, failed bool) {
	answered, key := &call{id: id}, cmp.Or(id, tool)
	if waiting := c.waiting[key]; len(waiting) > 0 {
		answered, c.waiting[key] = waiting[0], waiting[1:]
	} else {
		c.strayResults = append(c.strayResults, answered)
	}
	answered.setResult(decoded(content), failed || errorText.MatchString(textOf(content)))
}

// textOf returns the text of a message's content, which is a string or a list of parts.
func textOf(content any) string {
	if text, ok := content.(string); ok {
		return text
	}
	parts, _ := content.([]any)
	var texts []string
	for _, part := range parts {
		if isTextPart(part) {
			texts = append(texts, getText(part, "text", "content"))
		}
	}
	return strings.Join(texts, "\n")
}

func isTextPart(part any) bool {
	kind := getText(part, "type")
	return kind == "text" || kind == "input_text" || kind == "output_text" || kind == "" && has(part, "text")
}
