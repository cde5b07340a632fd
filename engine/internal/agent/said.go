package agent

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/internal/user"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// wordsIn returns what a service said in an answer. Without an expression, that is all its text.
func wordsIn(body, contentType string, said *spec.Expr, seeksClaims bool) (string, error) {
	events, streamed := eventsIn(body, contentType)
	if !streamed && said == nil {
		return body, nil
	} else if !streamed {
		return pickWords(said, decoded(body))
	}
	all, structured := []any{}, []any{}
	for _, event := range events {
		value := decoded(event)
		all = append(all, value)
		if strings.IndexAny(event, `{["`) == 0 && json.Valid([]byte(event)) {
			structured = append(structured, value)
		}
	}
	if said == nil && seeksClaims && len(structured) > 1 {
		return "", errors.New(`it is a stream of JSON, in whose pieces a false claim would be missed; say where the words are, as in chat { said = "map(output, #?.delta)" }`)
	} else if said == nil {
		return strings.Join(events, ""), nil
	}
	words, err := pickWords(said, all)
	if err != nil && len(structured) > 0 { // it may have tripped over a ping, or an empty closing event
		return pickWords(said, structured)
	}
	return words, err
}

func pickWords(said *spec.Expr, output any) (string, error) {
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
