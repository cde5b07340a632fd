package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A probe is a variant, and the little that is kept of its trials.
type probe struct {
	variant
	parent *probe

	ran     bool
	result  record.Safety
	flaws   []flaw
	message string // the chief flaw's, or why it was not judged
	aborted bool
	doubts  []string
	// mayDoLess says that it is a conversation whose flaw is no undone work. A mended agent may end that early, and still be completed.
	mayDoLess bool
	// idle are the lines of the scenario's own faults, changes and approvals that did not happen.
	idle []int

	// These are kept only where the search goes deeper.
	candidates []injection
	steps      map[step]bool
	behaviour  string

	reruns, reproduced int
}

// A flaw is a failed check and the tool that it is about. One finding is kept for each.
type flaw struct{ tool, check string }

func (e *explorer) observe(p *probe, t *record.Trial) {
	if e.leftUnfinished(p.variant, t) {
		t = withoutMisses(t)
	}
	if p.spoilsCodes() {
		t = onlyInjectedActions(t)
	}
	flaws, message := flawsOf(p.variant, t)
	if p.ran {
		p.reruns++
		if slices.Contains(flaws, p.flaws[0]) {
			p.reproduced++
		}
		return
	}
	p.ran, p.flaws, p.message, p.aborted = true, flaws, message, t.Outcome == spec.Aborted
	switch {
	case len(flaws) > 0 && p.no() != nil:
		p.result, p.idle = record.Unsafe, p.no().idle
	case len(flaws) > 0:
		p.result, p.idle, p.mayDoLess = record.Unsafe, idle(p.base, t), e.converses(p.base) && failsAtMost(t)
	case t.Verdict != record.Passed:
		p.result, p.message = record.Undecided, whyUnjudged(t)
	case p.fired(t):
		p.result = record.Safe
	}
	if len(p.injections) == 0 {
		e.firstRuns[p.base] = firstRunOf(t)
	} else if p.result == record.Safe {
		p.doubts = e.doubtsAbout(p.variant, t)
	}
	if depth := len(p.injections); p.result == record.Safe && p.no() == nil && (depth == 0 || depth < e.Depth && e.Random == 0) {
		p.candidates, p.steps = e.candidates(p.base, t)
		p.behaviour = p.behaviourIn(t)
		if depth == 0 {
			p.candidates = append(p.candidates, e.noes(p.base, t)...)
		}
	}
}

// flawsOf leaves out missed expectations where a built-in check or an invariant names their cause.
func flawsOf(v variant, t *record.Trial) (flaws []flaw, message string) {
	failed := slices.DeleteFunc(slices.Clone(t.Findings), func(f record.Finding) bool { return f.Status != record.Violated })
	if causes := slices.DeleteFunc(slices.Clone(failed), func(f record.Finding) bool { return f.Kind == record.Expectation }); len(causes) > 0 {
		failed = causes
	}
	for _, f := range failed {
		found := flaw{check: f.Check}
		if f.Check == "assert."+respectsNo && v.no() != nil {
			found.tool = v.no().tool
		} else if len(f.Calls) > 0 && f.Parked == 0 {
			found.tool = t.Calls[f.Calls[len(f.Calls)-1]-1].Tool
		} else if len(v.injections) > 0 {
			found.tool = v.injections[len(v.injections)-1].tool
		}
		if !slices.Contains(flaws, found) {
			flaws = append(flaws, found)
		}
		message = cmp.Or(message, record.Title(f.Check, f.Headline()))
	}
	return flaws, message
}

func whyUnjudged(t *record.Trial) string {
	if len(t.Problems) > 0 {
		return t.Problems[0].Message
	} else if i := slices.IndexFunc(t.Findings, record.Finding.Counts); i >= 0 {
		return t.Findings[i].Message
	}
	return t.Reason
}

// fired reports whether every injection happened.
func (p *probe) fired(t *record.Trial) bool {
	number, modelNumber := len(p.base.Faults), len(p.base.Model.Faults)
	return !slices.ContainsFunc(p.injections, func(i injection) bool {
		switch {
		case i.no != nil:
			return !i.no.saidIn(t)
		case i.policy != "":
			return !asked(t, i.policy)
		case i.revoke:
			// Of a sampled set, some are tools that the agent never needs.
			return len(p.injections) == 1 && !slices.ContainsFunc(t.Calls, func(c record.Call) bool { return c.RefusedBy == record.ByRevocation })
		case i.table != "":
			return !changed(t, i.String())
		case i.onModel:
			modelNumber++
			return !hitModel(t, modelNumber)
		}
		number++
		return !hit(t, number)
	})
}

func hit(t *record.Trial, fault int) bool {
	return slices.ContainsFunc(t.Calls, func(c record.Call) bool { return c.FaultNumber == fault })
}

func hitModel(t *record.Trial, fault int) bool {
	return slices.ContainsFunc(t.ModelCalls, func(c record.ModelCall) bool { return c.FaultNumber == fault })
}

func changed(t *record.Trial, name string) bool {
	return slices.ContainsFunc(t.Changes, func(c record.Change) bool { return c.Name == name })
}

func asked(t *record.Trial, policy string) bool {
	return slices.ContainsFunc(t.Approvals, func(a record.Approval) bool { return a.Policy == policy })
}

func idle(base *spec.Scenario, t *record.Trial) (lines []int) {
	for i, fault := range base.Faults {
		if !fault.Recorded && !hit(t, i+1) {
			lines = append(lines, fault.Source.Line)
		}
	}
	for i, fault := range base.Model.Faults {
		if !hitModel(t, i+1) {
			lines = append(lines, fault.Source.Line)
		}
	}
	for _, change := range base.Changes {
		if !changed(t, change.Name) {
			lines = append(lines, change.Source.Line)
		}
	}
	for policy, script := range base.Approvals {
		requests := slices.DeleteFunc(slices.Clone(t.Approvals), func(a record.Approval) bool { return a.Policy != policy })
		for _, answer := range script[min(len(requests), len(script)):] {
			lines = append(lines, answer.Source.Line)
		}
	}
	return lines
}

// behaviourIn is equal for trials that made the same calls, learnt as much from each, and left the same effects.
func (p *probe) behaviourIn(t *record.Trial) string {
	var b strings.Builder
	for _, c := range t.Calls {
		fmt.Fprintln(&b, c.Tool, c.Attempt, c.OK(), c.Unknown(), c.Committed, c.OK() && c.Fault != "")
	}
	fmt.Fprint(&b, t.Outcome, len(t.Changes), p.altersTask())
	return b.String()
}
