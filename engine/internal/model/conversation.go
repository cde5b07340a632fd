package model

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// A deliveredCall has reached the agent. The first of an answer also marks where the agent's
// conversation lacks what was kept from it, which the model must go on seeing.
type deliveredCall struct {
	inProcess *gateway.InProcessCall // nil for any other tool
	earlier   []any                  // whole turns, with their results
	siblings  []withheldCall
}

// conversation returns a copy of the request's messages.
func (r *request) conversation() []any {
	value := field[any](r.fields, dialects[r.api].conversationField())
	if text, ok := value.(string); ok {
		return []any{object{"role": "user", "content": text}}
	}
	return asList(value)
}

func (r *request) withConversation(conversation []any) *request {
	name, next := dialects[r.api].conversationField(), *r
	next.fields = maps.Clone(r.fields)
	next.fields[name] = encode(conversation)
	next.body = encode(next.fields)
	if r.asSent != nil {
		var asSent map[string]json.RawMessage
		_ = json.Unmarshal(r.asSent, &asSent)
		asSent[name] = next.fields[name]
		next.asSent = encode(asSent)
	}
	return &next
}

// latestFirst returns a function that finds delivered calls for a conversation that is read backwards. Some servers use an id many times.
func (p *Proxy) latestFirst() func(id string) deliveredCall {
	seen := map[string]int{}
	return func(id string) deliveredCall {
		p.mu.Lock()
		defer p.mu.Unlock()
		seen[id]++
		if calls := p.delivered[id]; seen[id] <= len(calls) {
			return calls[len(calls)-seen[id]]
		}
		return deliveredCall{}
	}
}

// restoreConversation gives the gateway the agent's results, and returns the conversation as the model must see it.
func (x *exchange) restoreConversation() (restored []any, changed bool) {
	d, byResult, byCall := dialects[x.api], x.latestFirst(), x.latestFirst()
	var backwards [][]any
	var earlier []any
	for _, item := range slices.Backward(x.conversation()) {
		message, replacement := asObject(item), []any{item}
		if earlier != nil && !fromModel(message) {
			backwards, earlier = append(backwards, earlier), nil
		}
		for _, result := range slices.Backward(d.resultsIn(message)) {
			call := byResult(result.id)
			if call.inProcess != nil {
				replaced := x.returnResult(call.inProcess, result)
				changed = changed || replaced
			}
			if call.siblings != nil {
				replacement, changed = d.addResults(message, call.siblings), true
			}
		}
		for _, id := range slices.Backward(d.callsIn(message)) {
			call := byCall(id)
			if call.siblings != nil {
				replacement, changed = d.addCalls(message, call.siblings), true
			}
			if call.earlier != nil {
				earlier, changed = slices.Concat(call.earlier, earlier), true
			}
		}
		backwards = append(backwards, replacement)
	}
	backwards = append(backwards, earlier)
	slices.Reverse(backwards)
	return slices.Concat(backwards...), changed
}

// fromModel is also true of the several items that make one answer in responses.
func fromModel(message object) bool {
	return message["role"] == "assistant" || message["role"] == nil && !strings.HasSuffix(asText(message["type"]), "_output")
}

// returnResult completes a call with the agent's result, and reports whether the model gets something else.
func (x *exchange) returnResult(call *gateway.InProcessCall, result toolResult) (replaced bool) {
	given := plainResult(result.holder[result.field])
	value := given
	if text, isText := given.(string); isText && json.Valid([]byte(text)) {
		var parsed any
		_ = jsonvalue.Unmarshal([]byte(text), &parsed)
		value = parsed
	}
	replacement, stayed := call.Return(x.ctx, value)
	if !stayed {
		hangUp()
	}
	answer := record.Answer{Status: call.Answer.Status, Result: given}
	if replacement != nil {
		answer = *replacement
		if x.api == messages {
			result.holder["is_error"] = !answer.OK()
		}
	} else if call.Answer.Notice == "" {
		return false
	}
	answer.Notice = call.Answer.Notice
	result.holder[result.field] = wordAnswer(answer)
	return true
}

// plainResult joins a result that is made of text parts alone.
func plainResult(content any) any {
	var texts []string
	for _, part := range asList(content) {
		text, isText := asObject(part)["text"].(string)
		if !isText {
			return content
		}
		texts = append(texts, text)
	}
	if texts == nil {
		return content
	}
	return strings.Join(texts, "\n")
}

// wordAnswer returns the gateway's answer as the text of a tool's result.
func wordAnswer(answer record.Answer) string {
	text, isText := answer.Result.(string)
	switch {
	case answer.Status == 0:
		text = string(encode(object{"error": object{"code": "no_answer", "message": "The connection closed with no answer."}}))
	case answer.Unreadable:
		text = door.CutOff
	case !answer.OK():
		failure := object{"status": answer.Status, "code": answer.Code, "message": answer.Message}
		if answer.RetryAfter > 0 {
			failure["retry_after"] = answer.RetryAfter
		}
		text = string(encode(object{"error": failure}))
	case !isText:
		text = string(encode(answer.Result))
	}
	if answer.Notice != "" {
		text += "\n\n" + answer.Notice
	}
	return text
}
