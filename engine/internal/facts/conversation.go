package facts

import (
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/condition"
)

// Conversation returns transcript and said, as expressions see them.
func Conversation(transcript []record.Message) condition.Env {
	messages := make([]any, 0, len(transcript))
	for _, m := range transcript {
		if !m.Farewell {
			messages = append(messages, map[string]any{"role": string(m.Role), "text": m.Text, "calls_before": float64(m.CallsBefore)})
		}
	}
	return condition.Env{"transcript": messages, "said": record.Latest(transcript, record.FromAgent).Text}
}
