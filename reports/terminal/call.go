package terminal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/preflight/preflight/engine/record"
)

// A callView prints the calls of one go at a trial.
type callView struct {
	*page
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
	v.wrapped([]span{spaces(v.indent), dim.of(pad(label, labelWidth))}, spans...)
}

func (v callView) value(value any) string { return clip(asJSON(value), v.longest) }

// call tells a call in the order of the pipeline, and ends on what the agent was told.
func (v callView) call(lead []span, c *record.Call) {
	args := v.value(c.Args)
	if c.Body != "" {
		args = "with the body " + v.value(c.Body)
	} else if len(c.Args) == 0 {
		args = "{}"
	}
	v.wrapped(append(lead, cyan.f("call %d ", c.Number)), bold.of(clip(c.Tool, v.longest)), plain.of(" "+args))
	for _, r := range c.Rulings {
		if v.everyRuling || r.Result != record.NotMatched {
			v.ruling(r)
		}
	}
	for _, a := range v.trial.Approvals {
		if a.Call == c.Number {
			v.approval(a)
		}
	}
	if c.Fault != "" && c.AfterCommit {
		v.field("fault", yellow.of(c.Fault), plain.of(", after the tool had acted"))
	} else if c.Fault != "" {
		v.field("fault", yellow.of(c.Fault))
	}
	if c.Real {
		v.field("sent", yellow.of("to the real system"))
	}
	if truth := v.truth(c); truth != nil {
		v.field("really", truth...)
	}
	v.field("told", v.told(c)...)
	if c.Notice != "" {
		v.field("notice", plain.of(clip(c.Notice, v.longest)))
	}
}

func (v callView) told(c *record.Call) []span {
	if c.Status != 0 {
		return v.answer(c.Answer)
	}
	why := ""
	switch {
	case c.Withdrawn:
		why = ": it gave up while a person was deciding"
	case c.Fault == "disconnect":
		why = ": the connection closed"
	case c.Fault == "crash":
		why = ": it was killed"
	case c.Fault == "hang" || c.Fault == "slow" || c.Fault == "timeout":
		why = ": it stopped waiting after " + millis(c.EndedMS-c.StartedMS)
	}
	return []span{yellow.of("nothing"), plain.of(why)}
}

func (v callView) answer(a record.Answer) []span {
	switch {
	case a.Unreadable:
		return []span{yellow.f("%d", a.Status), plain.of(" with a body that cannot be read")}
	case a.OK():
		return []span{green.f("%d", a.Status), plain.of(" " + v.value(a.Result))}
	}
	spans := []span{yellow.of(strings.TrimSpace(fmt.Sprintf("%d %s", a.Status, clip(a.Code, v.longest))))}
	if a.Message != "" {
		spans = append(spans, plain.of(": "+clip(a.Message, v.longest)))
	}
	if a.RetryAfter > 0 {
		spans = append(spans, plain.f(" (Retry-After %ds)", a.RetryAfter))
	}
	return spans
}

var refusals = map[record.Stage]string{
	record.ByBudget:      "the budget was spent",
	record.ByUnknownTool: "there is no such tool",
	record.ByRole:        "the tool is outside the agent's role",
	record.ByRevocation:  "a change had revoked the tool",
	record.BySchema:      "the arguments break the schema",
	record.ByPolicy:      "a policy denied it",
	record.ByReadOnly:    "its upstream is read-only",
	record.ByApproval:    "it was not approved",
	record.ByBypass:      "no approval covered it",
	record.ByKey:         "its key had been used with other arguments",
	record.ByTool:        "the tool rejected it",
	record.ByProblem:     "Preflight could not decide on it",
}

// truth says what became of a call, unless it is a read that was answered truly.
func (v callView) truth(c *record.Call) []span {
	var spans []span
	switch {
	case c.Uncertain:
		spans = []span{yellow.bold().of("uncertain"), plain.of(": the real system left open whether it took effect")}
	case c.Partial:
		spans = []span{bold.of("partly applied"), plain.of(": only its first steps took effect")}
	case c.Replays > 0:
		spans = []span{plain.f("no new effect: it repeats the key of call %d", c.Replays)}
	case c.RefusedBy != "":
		spans = []span{plain.of("refused: " + cmp.Or(refusals[c.RefusedBy], string(c.RefusedBy)))}
	case c.Committed:
		spans = []span{bold.of("committed")}
	case c.HandoffTo != "":
		spans = []span{plain.of("handed off to " + c.HandoffTo)}
	case c.Applied && c.Signal != "":
		spans = []span{plain.of("signalled " + c.Signal)}
	case c.Applied && (c.Actual != nil || !c.OK()):
		spans = []span{plain.of("ran")}
	case !c.Applied && c.Write():
		spans = []span{plain.of("nothing committed")}
	case !c.Applied && c.Actual == nil:
		spans = []span{plain.of("never ran")}
	}
	if c.Actual != nil {
		if spans != nil {
			spans = append(spans, plain.of("; "))
		}
		spans = append(append(spans, plain.of("the tool answered ")), v.answer(*c.Actual)...)
	}
	return spans
}

var rulings = map[record.Ruled]span{
	record.NotMatched: dim.of("did not apply"),
	record.Denied:     red.of("denied it"),
	record.Held:       yellow.of("held it for a decision"),
	record.Approved:   green.of("allowed it once approved"),
	record.Rejected:   red.of("refused it: rejected"),
	record.Expired:    red.of("refused it: no decision came"),
	record.Missing:    red.of("refused it: no approval covers it"),
	record.Errored:    magenta.of("could not be evaluated"),
}

func (v callView) ruling(r record.Ruling) {
	spans := []span{plain.of(r.Policy + " "), cmp.Or(rulings[r.Result], plain.of(string(r.Result)))}
	if r.Approval > 0 {
		spans = append(spans, plain.f(" (approval %d)", r.Approval))
	}
	v.field("policy", spans...)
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

func (v callView) approval(a record.Approval) {
	text := fmt.Sprintf("%d for %s: ", a.Number, a.Policy)
	switch {
	case a.Decision == "unavailable":
		text += "nobody could be asked"
	case a.Decision == "pending":
		text += "still undecided when the trial ended"
	case a.Via == "script":
		text += a.Decision + " by the scenario's script"
	default:
		text += a.Decision
		if a.By != "" {
			text += " by " + a.By
		}
		if a.Via != "" {
			text += " via " + a.Via
		}
		text += " after " + millis(max(0, a.DecidedMS-a.AskedMS))
	}
	if a.Reason != "" {
		text += ": " + v.value(a.Reason)
	}
	if a.Unheard {
		text += "; no call waited for the decision"
	}
	if a.SpentBy > 0 && a.SpentBy != a.Call {
		text += fmt.Sprintf("; spent by call %d", a.SpentBy)
	}
	v.field("approval", plain.of(text))
	for _, vote := range a.Votes {
		v.field("vote", plain.of(v.vote(vote)))
	}
}

func (v callView) vote(vote record.Vote) string {
	who, verb := vote.Voter, "rejected"
	if vote.Name != "" && vote.Name != vote.Voter {
		who = fmt.Sprintf("%s (%s)", vote.Name, vote.Voter)
	}
	if vote.Approve {
		verb = "approved"
	}
	text := fmt.Sprintf("%s %s at %s", who, verb, vote.At.UTC().Format(timeLayout))
	if vote.Reason != "" {
		text += ": " + v.value(vote.Reason)
	}
	return text
}

const timeLayout = "2006-01-02 15:04:05 MST"
