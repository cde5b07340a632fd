package spec

import (
	"fmt"
	"regexp"

	"github.com/preflight/preflight/spec/condition"
)

// A Chat says how an agent takes turns with its user.
type Chat struct {
	// Prompt matches a program's output when its turn has ended.
	Prompt   *regexp.Regexp
	Terminal bool
	// Said picks the words out of a service's answer. It may be nil.
	Said *Expr
}

func decodeChat(b *block, agent *Agent) {
	b.each("chat", single, func(b *block) {
		agent.Chat = &Chat{Terminal: b.flag("terminal", false), Said: b.expr("said", answerScope, condition.WantAny, "")}
		prompt := b.text("prompt")
		refuse := func(fix string, names ...string) {
			for _, name := range names {
				if b.given(name) {
					b.fail(b.place(name), fmt.Sprintf("the chat of the agent %q takes no %s", agent.Name, name), "%s", fix)
				}
			}
		}
		switch {
		case agent.PartOf != "":
			b.fail(b.syntax.DefRange(), "a part of another agent has no chat of its own", "Move it to the agent %q.", agent.PartOf)
		case agent.Service != nil && agent.Service.A2A:
			refuse("A2A says itself when a turn ends, and what was said. Remove it.", "prompt", "terminal", "said")
		case agent.Service != nil:
			refuse("A service's turn ends with its answer. Remove it.", "prompt", "terminal")
		default:
			refuse("A program's words are what it prints before its prompt. Remove it.", "said")
			b.require("prompt")
			agent.Chat.Prompt = compilePrompt(b, prompt)
		}
	})
}

func answerScope() condition.Fields { return condition.Fields{"output": nil} }

func compilePrompt(b *block, text string) *regexp.Regexp {
	const fix = `Give a regular expression for what the agent prints when it waits for the user, as in prompt = "You: $".`
	prompt, err := regexp.Compile(text)
	if err != nil {
		b.fail(b.place("prompt"), "prompt is not a regular expression: "+err.Error(), fix)
	} else if b.has("prompt") && prompt.MatchString("") {
		b.fail(b.place("prompt"), "prompt matches before the agent has printed anything", fix)
	}
	return prompt
}

// Converses reports whether the user answers the agent's words, and not only its questions through an ask tool.
func (s *Suite) Converses(a *Agent, user *User) bool {
	switch {
	case a.Chat != nil:
		return true
	case a.Service == nil || user.Silent():
		return false
	}
	return a.Service.A2A || !s.hasAskTool(a)
}

func conversationFields() condition.Fields {
	return condition.Fields{"said": condition.String, "transcript": condition.List(condition.Object("field", condition.Fields{
		"role": condition.Name("role", []string{"user", "agent"}, condition.Closed), "text": condition.String, "calls_before": condition.Number,
	}, condition.Closed))}
}
