package terminal

import (
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/story"
)

// A callView prints the calls of one execution of a trial.
type callView struct {
	page  *page
	trial *record.Trial
	// indent is the column of the labels under a call.
	indent int
	// longest is the most columns that one value may take.
	longest int
	// everyRuling includes the policies that did not apply.
	everyRuling bool
}

const labelWidth = 9

func (v callView) field(label string, spans ...span) {
	v.page.wrapped([]span{spaces(v.indent), dim.of(pad(label, labelWidth))}, spans...)
}

// say prints a phrase under a label, unless it is empty.
func (v callView) say(label string, phrase story.Phrase) {
	if len(phrase) > 0 {
		v.field(label, spansOf(phrase, v.longest)...)
	}
}

// call tells a call in the order of the pipeline, and ends on what the agent was told.
func (v callView) call(lead []span, c *record.Call) {
	title := append([]span{bold.of(clip(c.Tool, v.longest))}, spansOf(append(story.Phrase{{Value: " "}}, story.Arguments(c)...), v.longest)...)
	v.page.wrapped(append(lead, cyan.f("call %d ", c.Number)), title...)
	for _, r := range c.Rulings {
		if v.everyRuling || r.Result != record.NotMatched {
			v.ruling(r)
		}
	}
	for _, a := range v.trial.Approvals {
		if a.Call == c.Number {
			v.say("approval", story.Approval(a))
			for _, vote := range a.Votes {
				v.say("vote", story.Vote(vote))
			}
		}
	}
	v.say("fault", story.Fault(c))
	if c.Real {
		v.field("sent", yellow.of(story.SentForReal))
	}
	v.say("really", story.Truth(c))
	v.say("told", story.Told(c))
	v.say("", story.Mismatch(c))
	if c.Notice != "" {
		v.field("notice", plain.of(clip(c.Notice, v.longest)))
	}
}

func (v callView) ruling(r record.Ruling) {
	v.say("policy", story.Ruling(r))
	if r.Condition != "" {
		v.field("", dim.of("condition "), plain.of(clip(strings.Join(strings.Fields(r.Condition), " "), v.longest)))
	}
	for _, value := range r.Values {
		v.field("", valueSpans(value)...)
	}
}

func valueSpans(v record.Value) []span {
	return []span{plain.of(v.Expr), dim.of(" is "), bold.of(v.Value)}
}

var toneStyles = map[story.Tone]style{
	story.Strong: bold, story.Good: green, story.Warn: yellow, story.Alarm: yellow.bold(),
	story.Bad: red, story.Odd: magenta, story.Dim: dim, story.Number: cyan,
}

// spansOf styles a phrase, and cuts each value to longest columns. It joins neighbours of one style, so that they wrap as one text.
func spansOf(phrase story.Phrase, longest int) (spans []span) {
	for _, s := range phrase {
		text, _ := s.Value.(string)
		switch s.Tone {
		case story.Data:
			text = clip(asJSON(s.Value), longest)
		case story.Quoted:
			text = clip(text, longest)
		}
		if last := len(spans) - 1; last >= 0 && spans[last].style == toneStyles[s.Tone] {
			spans[last].text += text
		} else {
			spans = append(spans, toneStyles[s.Tone].of(text))
		}
	}
	return spans
}
