package incident

import (
	"slices"
	"strings"
)

// A messageLog is the conversations of a file of messages, or of a model API's requests and responses.
type messageLog []*conversation

func isMessage(entry any) bool {
	kind := getText(entry, "type")
	isItem := kind == "reasoning" || strings.HasSuffix(kind, "_call") || strings.HasSuffix(kind, "_call_output") || strings.HasPrefix(kind, "mcp_")
	return has(entry, "role") || isItem || has(get(entry, "message"), "role")
}

func isModelExchange(entry any) bool {
	return getList(entry, "messages", "contents", "choices") != nil || has(entry, "model") && get(entry, "input", "output") != nil ||
		slices.ContainsFunc(getList(entry, "output"), isMessage) ||
		slices.ContainsFunc(getList(entry, "input"), func(item any) bool { return has(item, "call_id") })
}

func (l *messageLog) add(entry any) {
	startsOver := !isMessage(entry) && get(entry, "messages", "contents", "input") != nil && get(entry, "previous_response_id") == nil
	if startsOver || len(*l) == 0 {
		*l = append(*l, &conversation{})
	}
	last := len(*l) - 1
	talk := (*l)[last]
	if text, ok := get(entry, "input").(string); ok {
		talk.addTurn(text)
	}
	if has(get(entry, "message"), "role") {
		entry = get(entry, "message")
	}
	talk.add(entry)
	if startsOver && last > 0 && talk.continues((*l)[last-1]) {
		*l = slices.Delete(*l, last-1, last)
	}
}

// continues reports whether a request repeats an earlier one's messages, as each request of a conversation does.
func (c *conversation) continues(earlier *conversation) bool {
	return c.repeatsTurns(earlier) && len(c.calls) >= len(earlier.calls) &&
		slices.EqualFunc(c.calls[:len(earlier.calls)], earlier.calls, func(a, b *call) bool { return a.Tool == b.Tool && a.id == b.id })
}

// trace returns the latest turn that has calls, since a closing "thanks" is not the task.
func (c *conversation) trace() *Trace {
	chosen := c.latest()
	for _, t := range c.turns {
		if t.firstCall < len(c.calls) {
			chosen = t
		}
	}
	if chosen.firstCall == len(c.calls) && len(c.calls) > 0 { // the log begins after the message that led to them
		chosen = turn{}
	}
	trace := &Trace{calls: c.calls[chosen.firstCall:], earlierCalls: chosen.firstCall, whole: wholeConversation(c.turns, c.calls)}
	if chosen.text != "" {
		trace.input = chosen.text
	}
	return trace
}
