package incident

import (
	"cmp"
	"encoding/json"
	"slices"
)

// A call is one tool call of a trace.
type call struct {
	Tool   string
	Input  any
	Output any
	Error  any
	// Committed, where a log knows it, says whether a failed write took effect.
	Committed *bool

	id       string // the model's id for it
	answered bool   // the trace holds the output
	optional bool   // it may be a step inside the agent, which a suite need not declare
	started  float64
}

// setResult takes a result out of the envelope of MCP, LangChain or a model API, which may say that it is an error.
func (c *call) setResult(result any, failed bool) {
	if data := get(result, "data"); get(result, "type") == "tool" && data != nil {
		result = data
	}
	if parts := getList(result, "content"); has(result, "tool_call_id") && has(result, "content") {
		c.id, failed = cmp.Or(c.id, getText(result, "tool_call_id")), failed || get(result, "status") == "error"
		result = decoded(get(result, "content"))
	} else if parts != nil && isMCPResult(result) {
		failed = failed || get(result, "isError") == true
		result = get(result, "structuredContent", "content")
	}
	if parts, _ := result.([]any); len(parts) > 0 && !slices.ContainsFunc(parts, isNotPlainText) {
		result = decoded(textOf(parts))
	}
	c.Output, c.answered = result, true
	if failed {
		said, isText := result.(string)
		if !isText && result != nil {
			encoded, _ := json.Marshal(result) // it was decoded from JSON
			said = string(encoded)
		}
		c.Error = cmp.Or(said, "the tool failed")
	}
}

func isMCPResult(result any) bool {
	fields, _ := result.(map[string]any)
	for name := range fields {
		if !slices.Contains([]string{"content", "structuredContent", "isError", "_meta", "meta"}, name) {
			return false
		}
	}
	return has(result, "isError") || !slices.ContainsFunc(getList(result, "content"), isNotPlainText)
}

// isNotPlainText tells a content block from a tool's own row, which may also have a type and a text.
func isNotPlainText(part any) bool { return !has(part, "type") || !isTextPart(part) || has(part, "id") }

// fillFrom adds what another record of the same call knows.
func (c *call) fillFrom(other *call) {
	c.id = cmp.Or(c.id, other.id)
	if c.Input == nil {
		c.Input = other.Input
	}
	if !c.answered {
		c.Output, c.answered = other.Output, other.answered
	}
	if c.Error == nil {
		c.Error = other.Error
	}
}
