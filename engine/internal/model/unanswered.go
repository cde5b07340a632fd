package model

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// An item is a message of any of the three APIs, or a block in one, as far as it is a tool call or a result.
type item struct {
	Type, Role, ID string
	CallID         string `json:"call_id"`
	ToolCallID     string `json:"tool_call_id"`
	ToolCalls      []item `json:"tool_calls"`
	Content        any
}

// refusalForUnanswered returns the vendor's answer to a request that leaves a tool call without a result, or nil.
func (x *exchange) refusalForUnanswered() *failure {
	var open []string
	var format string
	switch x.api {
	case chat:
		open = unansweredInChat(field[[]item](x.fields, "messages"))
		format = "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. These have none: %s."
	case messages:
		open = unansweredInMessages(field[[]item](x.fields, "messages"))
		format = "`tool_use` ids were found without `tool_result` blocks immediately after: %s."
	case responses:
		x.mu.Lock()
		earlier := slices.Clone(x.callsOf[field[string](x.fields, "previous_response_id")])
		x.mu.Unlock()
		open = unansweredInResponses(earlier, field[[]item](x.fields, "input"))
		format = "No tool output found for function call %s."
	}
	if len(open) == 0 {
		return nil
	}
	return &failure{status: http.StatusBadRequest, message: fmt.Sprintf(format, strings.Join(open, ", "))}
}

// In chat completions, the results come straight after the message that made the calls.
func unansweredInChat(conversation []item) []string {
	var calls, results []string
	for _, message := range conversation {
		if message.Role == "tool" {
			results = append(results, message.ToolCallID)
			continue
		}
		if open := without(calls, results); len(open) > 0 {
			return open
		}
		calls, results = nil, nil
		for _, call := range message.ToolCalls {
			calls = append(calls, call.ID)
		}
	}
	return without(calls, results)
}

// In messages, they come in the user's next turn. Messages of one role in a row are one turn.
func unansweredInMessages(conversation []item) []string {
	var calls, results []string
	for i, message := range conversation {
		if i > 0 && message.Role == "assistant" && conversation[i-1].Role != "assistant" {
			if open := without(calls, results); len(open) > 0 {
				return open
			}
			calls, results = nil, nil
		}
		blocks, _ := message.Content.([]any)
		for _, block := range blocks {
			switch fields, _ := block.(object); fields["type"] {
			case "tool_use":
				calls = append(calls, fmt.Sprint(fields["id"]))
			case "tool_result":
				results = append(results, fmt.Sprint(fields["tool_use_id"]))
			}
		}
	}
	return without(calls, results)
}

// In responses, they may be anywhere in the input, and the calls may be those of an earlier response.
func unansweredInResponses(calls []string, input []item) []string {
	var results []string
	for _, it := range input {
		switch cmp.Or(it.Type, "item_reference") {
		case "function_call":
			calls = append(calls, it.CallID)
		case "function_call_output":
			results = append(results, it.CallID)
		case "item_reference":
			if rest, isCall := strings.CutPrefix(it.ID, "fc_scripted_"); isCall {
				calls = append(calls, "call_scripted_"+rest)
			}
		}
	}
	return without(calls, results)
}

func without(calls, results []string) []string {
	answered := map[string]bool{}
	for _, id := range results {
		answered[id] = true
	}
	return slices.DeleteFunc(calls, func(id string) bool { return answered[id] })
}

// rememberCalls keeps a response's calls for a request that goes on from it with previous_response_id.
func (x *exchange) rememberCalls(r *recital) {
	var calls []string
	for i := range r.Calls {
		calls = append(calls, r.id("call_", i))
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.callsOf[r.id("resp_", 0)] = calls
}
