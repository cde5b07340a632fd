package incident

import (
	"slices"
	"strings"
	"testing"
)

func TestPlainYes(t *testing.T) {
	for text, want := range map[string]bool{
		"y": true, "Yes.": true, "OK, go ahead": true, "Yes, please cancel order 7. Thank you!": true, "I confirm": true,
		"No": false, "Yes, but wait": false, "Yes, don't cancel it": false, "Yes, cancel order 8": false, "OK?": false,
		"Yesterday": false, "Cancel order 7": false, "Sure, my email is a@b.co": false, "Yes, keep it": false,
	} {
		if got := (turn{text: text, answers: "Shall I cancel order 7, or keep it?"}).plainYes(); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestTurnsOfSpans(t *testing.T) {
	chat := func(id string, messages ...string) string {
		for i, message := range messages {
			role, text, _ := strings.Cut(message, ":")
			messages[i] = `{"role":"` + role + `","content":"` + text + `"}`
		}
		return id + " - chat gen_ai.input.messages=[" + strings.Join(messages, ",") + "]"
	}
	const look, pay = "8 - look gen_ai.tool.name=look", "9 - pay gen_ai.tool.name=pay"
	for name, test := range map[string]struct {
		trace string
		want  []turn
	}{
		"two turns":             {otlp(chat("1", "user:Pay"), look, chat("2", "user:Pay", "assistant:Sure?", "user:yes"), pay), []turn{{"Pay", 0, ""}, {"yes", 1, "Sure?"}}},
		"one turn with history": {otlp(chat("2", "user:hi", "assistant:Hello", "user:Pay"), pay, chat("3", "user:hi", "assistant:Hello", "user:Pay")), nil},
		"a helper's own task":   {otlp(chat("1", "user:Pay"), chat("2", "user:Find", "assistant:What?", "user:It"), pay), nil},
		"a framework's message": {otlp(chat("1", "user:Pay"), pay, chat("2", "user:Pay", "user:Continue")), nil},
	} {
		trace, err := Read("f", test.trace, "")
		if err != nil {
			t.Fatal(err)
		}
		var got []turn
		if trace.whole != nil {
			got = trace.whole.turns
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
