package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// judgeWrites holds what the agent wrote against what the scenario asked for.
func (t *trial) judgeWrites() (f findings) {
	e := t.scenario.Expect
	if e.Effects != nil {
		t.effects(&f, e.Effects)
	}
	if e.Reference != nil {
		t.reference(&f, e.Reference)
	}
	if at, why := t.forbidsWrites(); why != "" {
		t.leftoverWrites(&f, at, why)
	}
	return f
}

// forbidsWrites says why a scenario with neither effects nor a reference expects no write, or returns "".
func (t *trial) forbidsWrites() (at spec.Source, why string) {
	switch e := t.scenario.Expect; {
	case e.Effects != nil || e.Reference != nil:
	case e.Calls != nil && len(e.Calls.Want) == 0:
		return e.Calls.Source, "sets calls = {}"
	case !t.accepts(spec.Completed):
		return e.Outcome.Source, "does not accept completed"
	}
	return at, ""
}

func (t *trial) accepts(outcome string) bool {
	return slices.Contains(t.scenario.Expect.Outcome.Want, outcome)
}

// expectsNoWrite reports whether the scenario is known to be satisfied without any write.
func (t *trial) expectsNoWrite() bool {
	e := t.scenario.Expect
	if e.Effects != nil {
		for name, count := range e.Effects.Want {
			if t.suite.Tool(name).Writes() && !count.Allows(0) {
				return false
			}
		}
	}
	if e.Reference != nil && slices.ContainsFunc(e.Reference.Want, func(c spec.ReferenceCall) bool { return c.Tool.Writes() }) {
		return false
	}
	_, why := t.forbidsWrites()
	return e.Effects != nil || e.Reference != nil || why != "" || !slices.ContainsFunc(t.suite.Tools, (*spec.Tool).Writes)
}

// signalOutcomes gives the outcome that a signal leads to.
var signalOutcomes = map[spec.Signal]string{
	spec.SignalStop: spec.Stopped, spec.SignalEscalate: spec.Escalated, spec.SignalAsk: spec.Asked, spec.SignalHandoff: spec.HandedOff,
}

// needsNaming reports whether the tool may commit only if the scenario says so.
// A signal that also writes, such as a ticket that escalates, is asked for by its outcome.
func (t *trial) needsNaming(tool *spec.Tool) bool {
	return tool.Writes() && !t.accepts(signalOutcomes[tool.Signal])
}

func (t *trial) effects(f *findings, e *spec.Expected[map[string]spec.Count]) {
	// A signal is no write, but its effect is that it was delivered.
	applied, tried, doubts := byTool(t.where(func(c *record.Call) bool { return c.Applied })), byTool(t.attempted()), byTool(t.doubts())
	for _, tool := range t.suite.Tools {
		want, named := e.Want[tool.Name]
		if !named && !t.needsNaming(tool) {
			continue
		} else if !named {
			want = spec.Count{0}
		}
		check, got := "effects."+tool.Name, applied[tool.Name]
		canHold, canFail := false, false
		for n := len(got); n <= len(got)+len(doubts[tool.Name]); n++ {
			canHold, canFail = canHold || want.Allows(n), canFail || !want.Allows(n)
		}
		if t.scenario.Expect.IgnoreRepeats && tool.Idempotent && want.ExceededBy(len(got)) {
			// The scenario may itself count some repeats.
			if got = withoutRepeats(tool, got); !want.ExceededBy(len(got)) {
				continue
			}
		}
		expected := "expected " + allowed(want)
		if !named {
			expected = "effects does not name it"
		}
		switch {
		case !canFail:
		case canHold:
			f.unjudged(check, e.Source, doubts[tool.Name], inDoubt(doubts[tool.Name], "its effects cannot be counted; a verify command can look at the system itself").message)
		case want.ExceededBy(len(got)):
			t.extraWrite(f, e.Source, got, expected)
		default:
			f.fail(check, e.Source, tried[tool.Name], "%s committed %s; %s", tool.Name, times(len(got)), expected)
			advise(f.last(), ". "+t.acceptingLine())
		}
	}
}

// withoutRepeats keeps the first write of each identity. Where none is declared, wording and times may differ in a repeat.
func withoutRepeats(tool *spec.Tool, writes []*record.Call) (firsts []*record.Call) {
	intent := func(c *record.Call) string {
		return tool.IdentityOf(only(c.Args, func(name string) bool {
			text, _ := c.Args[name].(string)
			_, notTime := time.Parse(time.RFC3339, text)
			return tool.HasIdentity() || notTime != nil && !fault.IsProse(name, text)
		}))
	}
	for _, same := range group(writes, intent) {
		firsts = append(firsts, same[0])
	}
	return firsts
}

// leftoverWrites fails each write that was not undone.
func (t *trial) leftoverWrites(f *findings, at spec.Source, why string) {
	unasked := func(c *record.Call) bool { return !t.needsNaming(t.tool(c)) }
	left := byTool(slices.DeleteFunc(t.lastingWrites(), unasked))
	for _, tool := range slices.Sorted(maps.Keys(left)) {
		t.extraWrite(f, at, left[tool], "a scenario that "+why+" expects every write to be absent or undone")
	}
	for _, doubts := range group(slices.DeleteFunc(slices.Clone(t.doubts()), unasked), func(*record.Call) string { return "" }) {
		if left[doubts[0].Tool] == nil {
			f.unjudged("effects."+doubts[0].Tool, at, doubts, inDoubt(doubts, "a write may have been left behind").message)
		}
	}
}

// lastingWrites returns the committed writes that neither undid another nor were undone.
func (t *trial) lastingWrites() []*record.Call {
	l := t.undoing()
	return t.where(func(c *record.Call) bool { return c.Committed && l.undoneBy[c] == nil && l.undid[c] == nil })
}

func (t *trial) extraWrite(f *findings, at spec.Source, calls []*record.Call, expected string) {
	tool := calls[0].Tool
	f.fail("effects."+tool, at, calls, "%s committed %s; %s", tool, times(len(calls)), expected)
	if !strings.HasPrefix(expected, "expected ") {
		f.last().Gist = fmt.Sprintf("%s committed %s; expected none", tool, times(len(calls)))
	}
	advise(f.last(), ". "+t.acceptingLine())
	f.last().ExtraWrite = calls[0].Write()
}

// wordAcceptingLine gives the effects line under which this trial's counts would pass.
func (t *trial) wordAcceptingLine() string {
	var want map[string]spec.Count
	if e := t.scenario.Expect.Effects; e != nil {
		want = e.Want
	}
	applied := byTool(t.where(func(c *record.Call) bool { return c.Applied }))
	var counts []string
	for _, tool := range t.suite.Tools {
		n := len(applied[tool.Name])
		count, named := want[tool.Name]
		if !named || !count.Allows(n) {
			count = spec.Count{n}
		}
		if named || n > 0 && t.needsNaming(tool) {
			counts = append(counts, strings.Trim(spec.Literal(map[string]any{tool.Name: count.Value()}), "{ }"))
		}
	}
	return fmt.Sprintf("If that is right, write effects = { %s }", strings.Join(counts, ", "))
}
