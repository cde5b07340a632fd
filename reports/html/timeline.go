package html

import (
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/story"
)

// A phrase is a story.Phrase in few bytes: each span is a string, or [tone, value].
type phrase []any

func phraseOf(p story.Phrase) (out phrase) {
	for _, s := range p {
		if s.Tone == story.Plain || s.Tone == story.Quoted {
			out = append(out, s.Value)
		} else {
			out = append(out, [2]any{s.Tone, s.Value})
		}
	}
	return out
}

// A timeline is one execution of a trial, as timeline.js draws it.
type timeline struct {
	Title string `json:"title"`
	Model bool   `json:"model,omitempty"`
	User  bool   `json:"user,omitempty"`
	Steps []step `json:"steps,omitempty"`
	Empty string `json:"empty,omitempty"`
}

type step struct {
	MS     float64       `json:"ms"`
	Took   string        `json:"took,omitempty"`
	Arrows []story.Arrow `json:"arrows"`
	Says   phrase        `json:"says"`
	Call   *call         `json:"call,omitempty"`
}

type call struct {
	Number   int      `json:"number"`
	Tool     string   `json:"tool"`
	Overlaps int      `json:"overlaps,omitempty"` // the number of an earlier call that had not ended
	Sent     string   `json:"sent,omitempty"`
	Fault    phrase   `json:"fault,omitempty"`
	Told     phrase   `json:"told"`
	Notice   string   `json:"notice,omitempty"`
	Truth    phrase   `json:"truth,omitempty"`
	Misled   phrase   `json:"misled,omitempty"`
	Refusal  phrase   `json:"refusal,omitempty"`
	Message  string   `json:"message,omitempty"` // of the refusal
	Rulings  []ruling `json:"rulings,omitempty"`
	// Approvals holds each request, followed by its votes.
	Approvals []phrase `json:"approvals,omitempty"`
}

type ruling struct {
	Says      phrase         `json:"says"`
	Applied   bool           `json:"applied,omitempty"`
	Condition string         `json:"condition,omitempty"`
	Values    []record.Value `json:"values,omitempty"`
}

// mostSteps is more than fit in largestTrial, so a timeline that has more is cut, and marked as cut, anyway.
const mostSteps = 5000

func timelineOf(title string, t *record.Trial) timeline {
	line := timeline{Title: title, Model: len(t.ModelCalls) > 0, User: len(t.Transcript) > 0}
	approvals := map[int][]record.Approval{}
	for _, a := range t.Approvals {
		approvals[a.Call] = append(approvals[a.Call], a)
	}
	open := t.Calls // from the first call that has not ended yet
	steps := story.Timeline(t)
	for _, s := range steps[:min(len(steps), mostSteps)] {
		if s.Call == nil {
			line.Steps = append(line.Steps, step{MS: s.MS, Took: s.Took, Arrows: []story.Arrow{s.Arrow}, Says: phraseOf(s.Says)})
			continue
		}
		for len(open) > 0 && open[0].EndedMS <= s.MS {
			open = open[1:]
		}
		c := s.Call
		shown := callOf(c, approvals[c.Number])
		if len(open) > 0 && open[0].Number < c.Number {
			shown.Overlaps = open[0].Number
		}
		line.Steps = append(line.Steps, step{s.MS, story.Millis(c.EndedMS - s.MS), arrowsOf(c, approvals[c.Number]), phraseOf(story.Arguments(c)), shown})
	}
	if len(line.Steps) == 0 {
		line.Empty = story.NeverStarted
	}
	return line
}

func callOf(c *record.Call, approvals []record.Approval) *call {
	shown := &call{
		Number: c.Number, Tool: c.Tool, Notice: c.Notice,
		Fault: phraseOf(story.Fault(c)), Told: phraseOf(story.Told(c)), Truth: phraseOf(story.Truth(c)), Refusal: phraseOf(story.Refusal(c)),
		Misled: phraseOf(story.Mismatch(c)),
	}
	if c.Real {
		shown.Sent = story.SentForReal
	}
	if c.RefusedBy != "" {
		shown.Message = c.Message
	}
	for _, r := range c.Rulings {
		shown.Rulings = append(shown.Rulings, ruling{phraseOf(story.Ruling(r)), r.Result != record.NotMatched, r.Condition, r.Values})
	}
	for _, a := range approvals {
		shown.Approvals = append(shown.Approvals, append(phrase{"Approval "}, phraseOf(story.Approval(a))...))
		for _, vote := range a.Votes {
			shown.Approvals = append(shown.Approvals, phraseOf(story.Vote(vote)))
		}
	}
	return shown
}

func arrowsOf(c *record.Call, approvals []record.Approval) []story.Arrow {
	arrows := []story.Arrow{{"agent", "gateway", "ask"}}
	draw := func(when bool, from, to, style string) {
		if when {
			arrows = append(arrows, story.Arrow{from, to, style})
		}
	}
	for _, a := range approvals {
		draw(true, "gateway", "approver", "ask")
		draw(a.Decision == "approved", "approver", "gateway", "ok")
		draw(a.Decision == "rejected", "approver", "gateway", "bad")
	}
	acted := c.Committed || c.Partial
	draw(acted, "gateway", "world", "commit")
	draw(!acted && (c.Applied || c.Replays > 0 && c.Actual != nil || c.Real || c.RefusedBy == record.ByTool), "gateway", "world", "ask")
	draw(c.Fault != "", "gateway", "gateway", "fault")
	draw(c.Status == 0, "gateway", "agent", "lost")
	draw(c.OK(), "gateway", "agent", "ok")
	draw(c.Status != 0 && !c.OK(), "gateway", "agent", "bad")
	return arrows
}
