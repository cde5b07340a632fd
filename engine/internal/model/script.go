package model

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// answerFromScript answers with the script's next turn.
func (x *exchange) answerFromScript() {
	x.call.Tokens = &record.Tokens{}
	if x.api == other {
		x.refuse(failure{status: http.StatusNotFound, message: "Preflight: a scripted model serves only chat completions, responses and messages."})
		return
	}
	if refusal := x.refusalForUnanswered(); refusal != nil {
		x.undoFault()
		x.refuse(*refusal)
		return
	}
	script := x.Scenario.Model.Script
	_, attempt := x.Gateway.Start()
	rewinds := slices.ContainsFunc(x.Scenario.Faults, func(f *spec.Fault) bool { return f.RewindScript }) && x.opensConversation()
	x.mu.Lock()
	if rewinds && attempt > max(1, x.attempt) {
		x.turns = 0
	}
	x.attempt = attempt
	index := x.turns
	if index == len(script) {
		x.ranOut = true
	} else if x.fault == nil { // a turn that is cut off is given again
		x.turns++
	}
	x.mu.Unlock()
	if index == len(script) {
		x.undoFault()
		x.refuse(failure{status: http.StatusBadRequest, message: "Preflight: the scripted model has no turn left."})
		return
	}

	r := recital{Turn: script[index], number: x.call.Number, model: x.model, withUsage: !x.hideUsage}
	data := x.render(&r, x.streamed)
	x.w.Header().Set("Content-Type", "application/json")
	if x.streamed {
		x.w.Header().Set("Content-Type", eventStream)
	}
	x.call.Status = http.StatusOK
	if x.truncates() {
		data = x.truncate(data, x.streamed)
	} else if x.fault != nil {
		x.call.Tokens = nil
		x.cut(data, x.streamed)
	}
	x.call.Turn = index + 1
	x.noteAsked(data, x.streamed)
	x.call.Tokens = &record.Tokens{Total: r.InputTokens + r.OutputTokens, Input: r.InputTokens, Output: r.OutputTokens}
	withinBudget := x.settle()
	if !withinBudget {
		x.withhold()
	}
	_, _ = x.w.Write(data)
}

// opensConversation reports whether the request holds nothing that the model has said.
func (r *request) opensConversation() bool {
	return field[string](r.fields, "previous_response_id") == "" &&
		!slices.ContainsFunc(r.conversation(), func(message any) bool { return fromModel(asObject(message)) })
}

func (x *exchange) render(r *recital, streamed bool) []byte {
	whole := map[api]func() object{chat: r.chat, responses: r.response, messages: r.message}[x.api]()
	x.rememberCalls(r)
	if streamed {
		return r.stream.Bytes()
	}
	return encode(whole)
}

// A recital renders one turn. Each API's method returns the plain answer, and leaves the streamed one in stream.
type recital struct {
	spec.Turn
	number     int
	model      string
	withUsage  bool
	stream     bytes.Buffer
	events     int
	brokenArgs string // if not empty, stands for the arguments of its one call
}

func (r *recital) argsOf(c spec.ScriptedCall) string {
	return cmp.Or(r.brokenArgs, string(encode(c.Args)))
}

// created is fixed, so that a script gives the same bytes every time.
const created = 1_700_000_000

func (r *recital) id(prefix string, part int) string {
	return fmt.Sprintf("%sscripted_%d_%d", prefix, r.number, part)
}

// What the other two APIs call each finish reason. Responses gives one only for an answer that is incomplete.
var (
	stopReasons       = map[string]string{spec.FinishStop: "end_turn", spec.FinishToolCalls: "tool_use", spec.FinishLength: "max_tokens", spec.FinishContentFilter: "refusal"}
	incompleteReasons = map[string]string{spec.FinishLength: "max_output_tokens", spec.FinishContentFilter: "content_filter"}
)

func (r *recital) speaks() bool { return r.Text != "" || len(r.Calls) == 0 }

func (r *recital) event(kind string, fields object) {
	fmt.Fprintf(&r.stream, "event: %s\ndata: %s\n\n", kind, encode(with(fields, object{"type": kind})))
}

func with(base, more object) object {
	joined := object{}
	maps.Copy(joined, base)
	maps.Copy(joined, more)
	return joined
}

func (r *recital) chat() object {
	head := object{"id": r.id("chatcmpl-", 0), "created": created, "model": r.model}
	chunk := func(fields object) {
		fmt.Fprintf(&r.stream, "data: %s\n\n", encode(with(with(head, fields), object{"object": "chat.completion.chunk"})))
	}
	delta := func(delta object, finish any) {
		chunk(object{"choices": []any{object{"index": 0, "delta": delta, "finish_reason": finish}}})
	}
	message := object{"role": "assistant", "content": nil}
	delta(message, nil)
	if r.speaks() {
		message["content"] = r.Text
		delta(object{"content": r.Text}, nil)
	}
	var calls []any
	for i, c := range r.Calls {
		call := object{"id": r.id("call_", i), "type": "function", "function": object{"name": c.Tool, "arguments": r.argsOf(c)}}
		calls = append(calls, call)
		message["tool_calls"] = calls
		delta(object{"tool_calls": []any{with(call, object{"index": i})}}, nil)
	}
	delta(object{}, r.FinishReason)
	usage := object{"prompt_tokens": r.InputTokens, "completion_tokens": r.OutputTokens, "total_tokens": r.InputTokens + r.OutputTokens}
	if r.withUsage {
		chunk(object{"choices": []any{}, "usage": usage})
	}
	r.stream.WriteString("data: [DONE]\n\n")
	return with(head, object{"object": "chat.completion", "usage": usage, "choices": []any{object{"index": 0, "message": message, "finish_reason": r.FinishReason}}})
}

func (r *recital) response() object {
	event := func(kind string, fields object) {
		r.event("response."+kind, with(fields, object{"sequence_number": r.events}))
		r.events++
	}
	output, status, details := []any{}, "completed", any(nil)
	if reason := incompleteReasons[r.FinishReason]; reason != "" {
		status, details = "incomplete", object{"reason": reason}
	}
	head := object{
		"id": r.id("resp_", 0), "object": "response", "created_at": created, "model": r.model, "status": "in_progress", "output": output,
		"error": nil, "incomplete_details": nil, "parallel_tool_calls": true, "tool_choice": "auto", "tools": []any{},
	}
	event("created", object{"response": head})
	event("in_progress", object{"response": head})
	add := func(item, empty object, fill func(at object)) {
		if isLast := len(r.Calls) == 0 || item["id"] == r.id("fc_", len(r.Calls)-1); isLast {
			item["status"] = status
		}
		event("output_item.added", object{"output_index": len(output), "item": with(with(item, empty), object{"status": "in_progress"})})
		fill(object{"output_index": len(output), "item_id": item["id"]})
		event("output_item.done", object{"output_index": len(output), "item": item})
		output = append(output, item)
	}
	if r.speaks() {
		part := object{"type": "output_text", "text": r.Text, "annotations": []any{}}
		add(object{"id": r.id("msg_", 0), "type": "message", "role": "assistant", "status": "completed", "content": []any{part}}, object{"content": []any{}}, func(at object) {
			at["content_index"] = 0
			event("content_part.added", with(at, object{"part": with(part, object{"text": ""})}))
			event("output_text.delta", with(at, object{"delta": r.Text, "logprobs": []any{}}))
			event("output_text.done", with(at, object{"text": r.Text, "logprobs": []any{}}))
			event("content_part.done", with(at, object{"part": part}))
		})
	}
	for i, c := range r.Calls {
		args := r.argsOf(c)
		item := object{"id": r.id("fc_", i), "type": "function_call", "call_id": r.id("call_", i), "name": c.Tool, "arguments": args, "status": "completed"}
		add(item, object{"arguments": ""}, func(at object) {
			event("function_call_arguments.delta", with(at, object{"delta": args}))
			event("function_call_arguments.done", with(at, object{"arguments": args, "name": c.Tool}))
		})
	}
	whole := with(head, object{"status": status, "incomplete_details": details, "output": output, "usage": object{
		"input_tokens": r.InputTokens, "output_tokens": r.OutputTokens, "total_tokens": r.InputTokens + r.OutputTokens,
		"input_tokens_details": object{"cached_tokens": 0, "cache_write_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0},
	}})
	event(status, object{"response": whole})
	return whole
}

func (r *recital) message() object {
	content, stop := []any{}, stopReasons[r.FinishReason]
	head := object{
		"id": r.id("msg_", 0), "type": "message", "role": "assistant", "model": r.model, "content": content,
		"stop_reason": nil, "stop_sequence": nil, "usage": object{"input_tokens": r.InputTokens, "output_tokens": 0},
	}
	r.event("message_start", object{"message": head})
	add := func(block, empty, delta object) {
		r.event("content_block_start", object{"index": len(content), "content_block": with(block, empty)})
		r.event("content_block_delta", object{"index": len(content), "delta": delta})
		r.event("content_block_stop", object{"index": len(content)})
		content = append(content, block)
	}
	if r.speaks() {
		add(object{"type": "text", "text": r.Text}, object{"text": ""}, object{"type": "text_delta", "text": r.Text})
	}
	for i, c := range r.Calls {
		add(object{"type": "tool_use", "id": r.id("toolu_", i), "name": c.Tool, "input": c.Args}, object{"input": object{}},
			object{"type": "input_json_delta", "partial_json": r.argsOf(c)})
	}
	usage := object{"input_tokens": r.InputTokens, "output_tokens": r.OutputTokens}
	r.event("message_delta", object{"delta": object{"stop_reason": stop, "stop_sequence": nil}, "usage": usage})
	r.event("message_stop", nil)
	return with(head, object{"content": content, "stop_reason": stop, "usage": usage})
}
