package model

import (
	"strings"
	"testing"
)

func FuzzStream(f *testing.F) {
	f.Add("data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\ndata: {\"usage\":{\"prompt_tokens\":5,\"completion_tokens\":2}}\r\n\r\ndata: [DONE]")
	f.Add("event: a\ndata: {\"type\":\"message_start\",\"message\":{\"usage\":{\"input_tokens\":5}}}\n\ndata: {\"type\":\"message_delta\",\"delta\":\"x\",\"usage\":{\"output_tokens\":1}}\n\n")
	f.Fuzz(func(t *testing.T, stream string) {
		var relayed []byte
		m := meter{}
		for events := splitEvents(strings.NewReader(stream)); events.Scan(); {
			m.read(dataOf(events.Bytes()))
			relayed = append(relayed, events.Bytes()...)
		}
		if string(relayed) != stream {
			t.Errorf("relayed %q", relayed)
		}
		for _, api := range []api{messages, other} {
			if tokens := m.tokens(api); tokens != nil && (tokens.Total <= 0 || tokens.Total != tokens.Input+tokens.Output) {
				t.Errorf("counted %+v", tokens)
			}
		}
		Spelled(stream)
	})
}
