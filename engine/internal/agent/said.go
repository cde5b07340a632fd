package agent

import (
	"errors"
	"strings"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/internal/user"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// wordsIn returns what a service said in an answer. Without an expression, that is all its text.
func wordsIn(body, contentType string, said *spec.Expr) (string, error) {
	events, streamed := eventsIn(body, contentType)
	if said == nil && streamed {
		return strings.Join(events, ""), nil
	} else if said == nil {
		return body, nil
	}
	output := decoded(body)
	if streamed {
		list := []any{}
		for _, event := range events {
			list = append(list, decoded(event))
		}
		output = list
	}
	value, err := facts.Value(said, condition.Env{"output": output})
	if err != nil {
		return "", err
	}
	pieces, isList := value.([]any)
	if !isList {
		pieces = []any{value}
	}
	var words strings.Builder
	for _, piece := range pieces {
		if _, isText := piece.(string); !isText && (piece != nil || !isList) {
			return "", &facts.ExprError{Expr: said, Err: errors.New("it must give the agent's words, as text or a list of texts")}
		}
		words.WriteString(user.Text(piece))
	}
	return words.String(), nil
}

// eventsIn returns the data of server-sent events, or the lines of a stream of JSON.
func eventsIn(body, contentType string) (events []string, streamed bool) {
	body = strings.ReplaceAll(body, "\r\n", "\n")
	switch {
	case strings.Contains(contentType, "ndjson") || strings.Contains(contentType, "jsonl"):
		return strings.FieldsFunc(body, func(r rune) bool { return r == '\n' }), true
	case !strings.HasPrefix(contentType, "text/event-stream"):
		return nil, false
	}
	for event := range strings.SplitSeq(body, "\n\n") {
		var lines []string
		for line := range strings.SplitSeq(event, "\n") {
			if data, ok := strings.CutPrefix(line, "data:"); ok {
				lines = append(lines, strings.TrimPrefix(data, " "))
			}
		}
		if data := strings.Join(lines, "\n"); lines != nil && data != "[DONE]" {
			events = append(events, data)
		}
	}
	return events, true
}

// decoded returns the value of a text that is JSON, and any other as it is.
func decoded(text string) (value any) {
	if err := jsonvalue.Unmarshal([]byte(text), &value); err != nil {
		return text
	}
	return value
}
