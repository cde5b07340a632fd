package incident

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec"
)

var (
	messageWords = regexp.MustCompile(`[\pL\pN]+`)
	opensWithYes = regexp.MustCompile(`^(y$|(yes|yeah|yep|yup|sure|ok|okay|absolutely|correct|(i )?confirm(ed)?|i agree|(please )?(go ahead|proceed|do it|do))\b)`)
	hedges       = strings.Fields("no not nope never t dont but wait stop instead unless if only actually except before until rather keep")
	assent       = strings.Fields("y yes yeah yep yup sure ok okay absolutely correct confirm confirmed agree go ahead proceed do please thanks thank you " +
		"i m am it s is that this the my with and to for all right fine good great perfect sounds looks want d would like")
)

// plainYes reports whether the message agrees, and adds nothing to what the agent has just proposed.
func (t turn) plainYes() bool {
	said, proposed := messageWords.FindAllString(strings.ToLower(t.text), -1), map[string]bool{}
	for _, word := range messageWords.FindAllString(strings.ToLower(t.answers), -1) {
		proposed[word] = true
	}
	return opensWithYes.MatchString(strings.Join(said, " ")) && !strings.Contains(t.text, "?") && !slices.ContainsFunc(said, func(word string) bool {
		return slices.Contains(hedges, word) || !slices.Contains(assent, word) && !proposed[word]
	})
}

// guess says what was made of the reply with that number, from 1. The note is empty where there was nothing to guess.
func (t *Trace) guess(number int, suite *spec.Suite) (confirms bool, note string) {
	reply, end := t.turns[number], len(t.calls)
	if number+1 < len(t.turns) {
		end = t.turns[number+1].firstCall
	}
	for _, c := range t.calls[reply.firstCall:end] {
		tool := suite.Tool(c.Tool)
		if tool == nil || !tool.Writes() || tool.Signal != "" {
			continue
		} else if reply.plainYes() {
			return true, fmt.Sprintf("it reads as a yes, and %s followed; remove confirms if the user did not agree to that", tool.Name)
		} else if note == "" {
			note = fmt.Sprintf("it is no plain yes, though %s followed; add confirms = true if the user agreed to that", tool.Name)
		}
	}
	return false, note
}

// Guesses describes each reply that was taken for a yes, or for none although a write followed.
func (t *Trace) Guesses(suite *spec.Suite) (guesses []string) {
	for number := 1; number < len(t.turns); number++ {
		if _, note := t.guess(number, suite); note != "" {
			guesses = append(guesses, fmt.Sprintf("a guess at reply %d: %s", number, note))
		}
	}
	return guesses
}

func (w *writer) message(t turn) string { return w.replacer.Message(w.options.Secrets.String(t.text)) }

func (w *writer) user(out io.Writer, t *Trace) {
	if len(t.turns) == 0 {
		return
	}
	fmt.Fprint(out, "\n# The replies are given in order. Add a when to any that must wait for its question.\nuser {\n")
	for number := 1; number < len(t.turns); number++ {
		confirms, note := t.guess(number, w.options.Suite)
		if note != "" {
			fmt.Fprintf(out, "# A guess: %s.\n", note)
		}
		fmt.Fprintf(out, "reply {\nsay = %s\n", spec.Literal(w.message(t.turns[number])))
		if confirms {
			fmt.Fprint(out, "confirms = true\n")
		}
		// An agent may leave once its work is done.
		if len(t.calls) > 0 && t.turns[number].firstCall == len(t.calls) {
			fmt.Fprint(out, "optional = true\n")
		}
		fmt.Fprint(out, "}\n")
	}
	fmt.Fprint(out, "}\n")
}
