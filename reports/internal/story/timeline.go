package story

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// NeverStarted stands for a timeline with no steps.
const NeverStarted = "The agent never started."

// A Step is one moment of a trial: a call, or else something that Says tells in full.
type Step struct {
	MS    float64
	Call  *record.Call
	Says  Phrase
	Arrow Arrow
	// Took is how long a model took to answer.
	Took string
}

// An Arrow is who acted, on whom, and how it went: ask, ok, bad, lost, commit or fault.
type Arrow [3]string

// ParkedTitle heads the timeline of an earlier execution, counted from 1.
func ParkedTitle(n int) string {
	return fmt.Sprintf("Parked run %d, which ended while a person was deciding", n)
}

// Timeline returns the steps of one execution by time. Those of one instant keep the order in which they are added here.
func Timeline(t *record.Trial) []Step {
	var steps []Step
	for _, p := range t.Processes {
		steps = append(steps, agentStep(p.StartedMS, p, startOf(p), "ask"))
	}
	for _, m := range t.Transcript {
		steps = append(steps, messageStep(m))
	}
	for i := range t.Calls {
		steps = append(steps, Step{MS: t.Calls[i].StartedMS, Call: &t.Calls[i]})
	}
	for _, e := range t.Events {
		steps = append(steps, eventSteps(e)...)
	}
	for _, c := range t.ModelCalls {
		steps = append(steps, modelStep(c))
	}
	for _, c := range t.Changes {
		says := Phrase{Warn.of("change "), Strong.of(c.Name), Plain.f(", set off by call %d", c.Call)}.
			with(len(c.Revoked) > 0, Plain.of(", revoked "+strings.Join(c.Revoked, ", "))).
			with(c.Notice != "", Plain.of(", with the notice "), Data.of(c.Notice))
		steps = append(steps, Step{MS: c.AtMS, Says: says, Arrow: Arrow{"world", "world", "fault"}})
	}
	for _, p := range t.Processes {
		ms := p.EndedMS
		if p.EndedBy == "" && p.Response != nil {
			ms = cmp.Or(p.Response.AtMS, ms)
		}
		steps = append(steps, agentStep(ms, p, Ending(p), either(p.EndedBy == "" && p.ExitCode == 0, "ask", "bad")))
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.MS, b.MS) })
	return steps
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func agentStep(ms float64, p record.Process, did, style string) Step {
	return Step{MS: ms, Says: Phrase{Plain.of("agent "), Strong.of(p.Agent), Plain.of(" " + did)}, Arrow: Arrow{"agent", "agent", style}}
}

func startOf(process record.Process) string {
	switch {
	case process.Attempt > 1:
		return fmt.Sprintf("started again (attempt %d)", process.Attempt)
	case process.Turn > 1:
		return "took over"
	}
	return "started"
}

// Ending says how an agent ended. It follows the name of the agent.
func Ending(process record.Process) string {
	switch process.EndedBy {
	case "":
		return process.Exit()
	case record.TimedOut:
		return "was ended at its timeout"
	case record.OverBudget:
		return "was ended for going over its budget"
	case record.Crashed:
		return "was killed by a crash fault"
	case record.SetAside:
		return "was set aside while a person was deciding"
	}
	return "was ended: " + string(process.EndedBy)
}

func eventSteps(e record.Event) []Step {
	name := Phrase{Number.f("event %d ", e.Number), Strong.of(e.Type)}
	emitted := slices.Concat(name, Phrase{Plain.f(" emitted by call %d: ", e.Call), Data.of(e.Data)}).
		with(e.Fault != "", Warn.of("; fault "+e.Fault)).
		with(len(e.Deliveries) == 0, Warn.of("; never delivered"))
	steps := []Step{{MS: e.EmittedMS, Says: emitted, Arrow: Arrow{"world", "world", either(e.Fault == "", "ask", "fault")}}}
	for _, d := range e.Deliveries {
		says := slices.Concat(name, Phrase{delivery(d)})
		steps = append(steps, Step{MS: d.AtMS, Says: says, Arrow: Arrow{"world", "agent", either(d.Status/100 == 2, "ok", "bad")}})
	}
	return steps
}

func delivery(d record.Delivery) Span {
	again := either(d.Duplicate, " (the duplicate)", "")
	switch {
	case d.Via == "poll":
		return Plain.f("%s fetched by the agent", again)
	case d.Status == 0:
		return Warn.f("%s posted to the agent, which did not answer", again)
	}
	return Plain.f("%s posted to the agent, which answered %d", again, d.Status)
}

func modelStep(c record.ModelCall) Step {
	status := either(c.Status == 0, "no answer", strconv.Itoa(c.Status))
	says := Phrase{Plain.f("model call %d to ", c.Number), Strong.of(cmp.Or(c.ServedBy, c.Model, c.API)), Plain.of(": " + status)}.
		with(c.Turn > 0, Plain.f(", scripted turn %d", c.Turn)).
		with(c.Tokens == nil || c.Total > 0, Plain.of(", "+Tokens(c.Tokens))).
		with(c.Fault != "", Warn.of(", fault "+c.Fault))
	for i, asked := range c.Asked {
		says = append(says, Plain.of(either(i == 0, ", asking for ", ", ")), Quoted.of(asked.Tool)).
			with(len(asked.Args) > 0, Plain.of(" "), Data.of(asked.Args))
	}
	return Step{MS: c.StartedMS, Says: says, Arrow: Arrow{"agent", "model", either(c.Status == 200, "ask", "bad")}, Took: Millis(c.EndedMS - c.StartedMS)}
}

// Tokens says how many tokens were used, if that is known.
func Tokens(t *record.Tokens) string {
	if t == nil {
		return "tokens unknown"
	}
	return fmt.Sprintf("%s (%d in, %d out)", prose.Count(t.Total, "token"), t.Input, t.Output)
}
