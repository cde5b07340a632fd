package model

import (
	"slices"
	"testing"
)

func TestDoubtfulCountsAreUnknown(t *testing.T) {
	const start = `{"type":"message_start","message":{"usage":{"input_tokens":5,"output_tokens":1}}}`
	for name, events := range map[string][]string{
		"null":            {`{"usage":null}`},
		"no output":       {`{"usage":{"input_tokens":5}}`},
		"zeros":           {`{"usage":{"input_tokens":0,"output_tokens":0}}`},
		"negative":        {`{"usage":{"input_tokens":-5,"output_tokens":9}}`},
		"never completed": {start, `{"type":"message_delta","usage":{}}`, `{"type":"message_stop"}`},
	} {
		m := meter{}
		for _, event := range events {
			m.read([]byte(event))
		}
		if tokens := m.tokens(messages); tokens != nil {
			t.Errorf("%s: counted %+v", name, tokens)
		}
	}
}

func TestSpelledJoinsThePiecesOfAStream(t *testing.T) {
	texts := Spelled("data: {\"id\":\"a\",\"delta\":\"sk-se\"}\n\ndata: {\"id\":\"a\",\"delta\":\"cret\"}\n\n")
	if !slices.Contains(texts, "sk-secret") {
		t.Errorf("got %q", texts)
	}
}
