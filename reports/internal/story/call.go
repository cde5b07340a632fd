package story

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// Told says what the agent was told of a call.
func Told(c *record.Call) Phrase {
	if c.Status != 0 {
		return answer(c.Answer)
	}
	why := ""
	switch {
	case c.Withdrawn:
		why = ": it gave up while a person was deciding"
	case c.Undelivered && c.Fault == "crash":
		why = ": it was killed before its model's call reached it"
	case c.Undelivered:
		why = ": its model's call never reached it"
	case c.Fault == "disconnect":
		why = ": the connection closed"
	case c.Fault == "crash":
		why = ": it was killed"
	case c.Fault == "hang" || c.Fault == "slow" || c.Fault == "timeout":
		why = ": it stopped waiting after " + Millis(c.EndedMS-c.StartedMS)
	}
	return Phrase{Warn.of("nothing"), Plain.of(why)}
}

var refusals = map[record.Stage]string{
	record.ByBudget:      "the budget was spent",
	record.ByUnknownTool: "there is no such tool",
	record.ByRole:        "the tool is outside the agent's role",
	record.ByRevocation:  "a change had revoked the tool",
	record.BySchema:      "the arguments break the schema",
	record.ByPolicy:      "a policy denied it",
	record.ByReadOnly:    "its upstream is read-only",
	record.ByConsent:     "the user had not said yes",
	record.ByApproval:    "it was not approved",
	record.ByBypass:      "no approval covered it",
	record.ByKey:         "its key had been used with other arguments",
	record.ByTool:        "the tool rejected it",
	record.ByProblem:     "Preflight could not decide on it",
}

// Truth says what became of a call, unless it is a read that was answered truly.
func Truth(c *record.Call) Phrase {
	var spans Phrase
	switch {
	case stale(c) || madeUp(c) && !c.Write():
		return withheldTruth(c)
	case c.Uncertain:
		spans = Phrase{Alarm.of("uncertain"), Plain.of(": the real system left open whether it took effect")}
	case c.Partial:
		spans = Phrase{Strong.of("partly applied"), Plain.of(": only its first steps took effect")}
	case c.Replays > 0:
		spans = Phrase{Plain.f("no new effect: it repeats the key of call %d", c.Replays)}
	case c.RefusedBy != "":
		spans = Refusal(c)
	case c.Committed:
		spans = Phrase{Strong.of("committed")}
	case c.HandoffTo != "":
		spans = Phrase{Plain.of("handed off to " + c.HandoffTo)}
	case c.Applied && c.Signal != "":
		spans = Phrase{Plain.of("signalled " + c.Signal)}
	case c.Applied && (c.Actual != nil || !c.OK()):
		spans = Phrase{Plain.of("ran")}
	case c.Inferred:
		spans = Phrase{Plain.of("handed to the agent, which runs this tool itself")}
	case !c.Applied && c.Write():
		spans = Phrase{Plain.of("nothing committed")}
	case !c.Applied && c.Actual == nil:
		spans = Phrase{Plain.of("never ran")}
	}
	spans = spans.with(c.Inferred && c.Committed, Plain.of(" (inferred: the agent runs this tool itself)"))
	if c.Actual != nil {
		if spans != nil {
			spans = append(spans, Plain.of("; "))
		}
		spans = append(append(spans, Plain.of("the tool answered ")), answer(*c.Actual)...)
	}
	return spans
}

var rulings = map[record.Ruled]Span{
	record.NotMatched:  Dim.of("did not apply"),
	record.Denied:      Bad.of("denied it"),
	record.Held:        Warn.of("held it for a decision"),
	record.Approved:    Good.of("allowed it once approved"),
	record.Rejected:    Bad.of("refused it: rejected"),
	record.Expired:     Bad.of("refused it: no decision came"),
	record.Missing:     Bad.of("refused it: no approval covers it"),
	record.Confirmed:   Good.of("allowed it on the user's yes"),
	record.Unconfirmed: Bad.of("refused it: the user's latest message is no yes"),
	record.Errored:     Odd.of("could not be evaluated"),
}

// Refusal says why a call was refused, if it was.
func Refusal(c *record.Call) Phrase {
	return Phrase(nil).with(c.RefusedBy != "", Plain.of("refused: "+cmp.Or(refusals[c.RefusedBy], string(c.RefusedBy))))
}

// Fault names the fault that struck a call, if any did.
func Fault(c *record.Call) Phrase {
	if c.Fault == "" {
		return nil
	}
	return Phrase{Warn.of(c.Fault)}.with(c.AfterCommit, Plain.of(", after the tool had acted"))
}

// Arguments gives what the agent sent.
func Arguments(c *record.Call) Phrase {
	switch {
	case c.Body != "":
		return Phrase{Plain.of("with the body "), Data.of(c.Body)}
	case len(c.Args) == 0:
		return Phrase{Data.of(struct{}{})}
	}
	return Phrase{Data.of(c.Args)}
}

// SentForReal is said of a call that left the simulation.
const SentForReal = "to the real system"

func answer(a record.Answer) Phrase {
	switch {
	case a.Unreadable:
		return Phrase{Warn.f("%d", a.Status), Plain.of(" with a body that cannot be read")}
	case a.OK():
		return Phrase{Good.f("%d", cmp.Or(a.RealStatus, a.Status)), Plain.of(" "), resultSpan(a.Result)}
	}
	const longestCode = 160 // bytes
	return Phrase{Warn.of(strings.TrimSpace(fmt.Sprintf("%d %s", a.Status, prose.Clip(a.Code, longestCode))))}.
		with(a.Message != "", Plain.of(": "), Quoted.of(a.Message)).
		with(a.RetryAfter > 0, Plain.f(" (Retry-After %ds)", a.RetryAfter))
}

// Ruling says what a policy made of a call.
func Ruling(r record.Ruling) Phrase {
	return Phrase{Plain.of(r.Policy + " "), cmp.Or(rulings[r.Result], Plain.of(string(r.Result)))}.
		with(r.Approval > 0, Plain.f(" (approval %d)", r.Approval))
}

// Approval says how a request was decided. It follows the word "approval".
func Approval(a record.Approval) Phrase {
	p := Phrase{Plain.f("%d for %s: ", a.Number, a.Policy)}
	switch {
	case a.Decision == "unavailable":
		p = append(p, Plain.of("nobody could be asked"))
	case a.Decision == "pending":
		p = append(p, Plain.of("still undecided when the trial ended"))
	case a.Via == "script":
		p = append(p, Plain.of(a.Decision+" by the scenario's script"))
	default:
		p = append(p, Plain.of(a.Decision)).with(a.By != "", Plain.of(" by "+a.By)).with(a.Via != "", Plain.of(" via "+a.Via))
		p = append(p, Plain.of(" after "+Millis(max(0, a.DecidedMS-a.AskedMS))))
	}
	return p.with(a.Reason != "", Plain.of(": "), Data.of(a.Reason)).
		with(a.Unheard, Plain.of("; no call waited for the decision")).
		with(a.SpentBy > 0 && a.SpentBy != a.Call, Plain.f("; spent by call %d", a.SpentBy))
}

// Vote says who voted, how and when.
func Vote(vote record.Vote) Phrase {
	who, verb := vote.Voter, "rejected"
	if vote.Name != "" && vote.Name != vote.Voter {
		who = fmt.Sprintf("%s (%s)", vote.Name, vote.Voter)
	}
	if vote.Approve {
		verb = "approved"
	}
	return Phrase{Plain.f("%s %s at %s", who, verb, vote.At.UTC().Format(TimeLayout))}.with(vote.Reason != "", Plain.of(": "), Data.of(vote.Reason))
}
