package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
)

var sections = []Section{
	{Name: "newly_failing", Label: "Newly failing"},
	{Name: "gate", Label: "Gate requirements newly unmet"},
	{Name: "fixed", Label: "Fixed"},
	{Name: "still_failing", Label: "Still not passing"},
	{Name: "flaky", Label: "Flaky"},
	{Name: "added", Label: "Added"},
	{Name: "removed", Label: "Removed"},
	{Name: "not_run", Label: "Not run"},
	{Name: "newly_run", Label: "Not run before"},
	{Name: "decisions", Label: "Changed decisions"},
	{Name: "cost", Label: "Cost"},
	{Name: "latency", Label: "Latency"},
	{Name: "inputs", Label: "What was tested"},
}

type comparison struct {
	old, now *Run
	// shared holds the old and the new result of each scenario that both runs judged.
	shared  [][2]*Scenario
	changes map[string][]Change
}

// Compare returns what changed from one run to the other.
func Compare(old, now *Run) *Diff {
	old.index()
	now.index()
	c := &comparison{old: old, now: now, changes: map[string][]Change{}}
	for _, r := range now.Scenarios {
		c.scenario(old.byID[r.ID], r)
	}
	c.absent()
	c.gate()
	c.costAndLatency()
	c.inputs()
	d := &Diff{OldRunID: old.RunID, NewRunID: now.RunID, Regressed: len(c.changes["newly_failing"])+len(c.changes["gate"]) > 0}
	for _, section := range sections {
		if section.Changes = c.changes[section.Name]; len(section.Changes) > 0 {
			d.Sections = append(d.Sections, section)
		}
	}
	return d
}

func (c *comparison) note(section, subject, detail string) {
	c.changes[section] = append(c.changes[section], Change{Subject: subject, Detail: detail})
}

func (c *comparison) scenario(old, now *Scenario) {
	passes, skipped := now.Verdict == record.Passed, now.Verdict == record.Skipped
	switch {
	case old == nil || old.Finished == 0 && !skipped:
		section, before := "newly_run", "not run before"
		if old == nil && !c.old.Filtered {
			section, before = "added", "added"
		}
		c.note(section, now.ID, string(now.Verdict))
		if !passes && !skipped {
			c.note("newly_failing", now.ID, before+", and "+now.describeVerdict())
		}
	case old.Verdict == record.Passed && !passes:
		c.note("newly_failing", now.ID, "passed, now "+now.describeVerdict())
	case skipped && old.Verdict != record.Skipped:
		c.note("not_run", now.ID, fmt.Sprintf("%s, now %s", old.Verdict, now.describeVerdict()))
	case passes && old.Verdict != record.Passed:
		c.note("fixed", now.ID, "was "+old.describeVerdict())
	case !passes && !skipped && now.worseThan(old):
		c.note("newly_failing", now.ID, old.describeVerdict()+", now "+now.describeVerdict())
	case !passes && !skipped && old.describeVerdict() == now.describeVerdict():
		c.note("still_failing", now.ID, now.describeVerdict())
	case !passes && !skipped:
		differs := old.Verdict != now.Verdict || !slices.Equal(old.FailedChecks, now.FailedChecks)
		c.changes["still_failing"] = append(c.changes["still_failing"], Change{now.ID, now.describeVerdict() + "; was " + old.describeVerdict(), differs})
	}
	both := old != nil && old.judged() > 0 && now.judged() > 0
	if now.Passed > 0 && now.Failed > 0 {
		detail := fmt.Sprintf("%d of %d trials passed", now.Passed, now.judged())
		if both {
			detail += fmt.Sprintf("; was %d of %d", old.Passed, old.judged())
		}
		c.note("flaky", now.ID, detail)
	}
	if !both {
		return
	}
	c.shared = append(c.shared, [2]*Scenario{old, now})
	// How often each decision was made varies by chance, and is left out.
	if was, is := slices.Sorted(maps.Keys(old.Decisions)), slices.Sorted(maps.Keys(now.Decisions)); !slices.Equal(was, is) {
		c.note("decisions", now.ID, decisionChange(was, is))
	}
}

// decisionChange describes how the decisions differ. If each run made just one ("outcome: effect; effect"), it gives only the changed parts.
func decisionChange(was, is []string) string {
	if len(was) != 1 || len(is) != 1 {
		return fmt.Sprintf("was [%s], now [%s]", strings.Join(was, "] or ["), strings.Join(is, "] or ["))
	}
	oldOutcome, oldEffects, _ := strings.Cut(was[0], ": ")
	outcome, effects, _ := strings.Cut(is[0], ": ")
	parts := []string{"still " + outcome}
	if outcome != oldOutcome {
		parts[0] = fmt.Sprintf("was %s, now %s", oldOutcome, outcome)
	}
	more := map[string]int{}
	for step, list := range map[int]string{-1: oldEffects, 1: effects} {
		for effect := range strings.SplitSeq(list, "; ") {
			more[effect] += step
		}
	}
	for _, effect := range slices.Sorted(maps.Keys(more)) {
		if effect != "" && more[effect] != 0 {
			parts = append(parts, fmt.Sprintf("%+d %s", more[effect], effect))
		}
	}
	return strings.Join(parts, "; ")
}

// worseThan reports whether a scenario that did not pass before shows a fault of the agent's which it did not show then.
func (r *Scenario) worseThan(old *Scenario) bool {
	return r.Verdict == record.Failed && old.Verdict != record.Failed ||
		slices.ContainsFunc(r.FailedChecks, func(check string) bool { return r.violates(check) && !old.violates(check) })
}

func (r *Scenario) violates(check string) bool {
	return slices.Contains(r.FailedChecks, check) && !slices.Contains(r.UnjudgedChecks, check)
}

func (r *Scenario) judged() int { return r.Passed + r.Failed }

func (r *Scenario) describeVerdict() string {
	why := r.Reason
	if len(r.FailedChecks) > 0 {
		why = strings.Join(r.FailedChecks, ", ")
	}
	return fmt.Sprintf("%s (%s)", r.Verdict, why)
}

func (c *comparison) absent() {
	for _, old := range c.old.Scenarios {
		switch {
		case c.now.byID[old.ID] != nil:
		case !c.now.Filtered:
			c.note("removed", old.ID, "was "+string(old.Verdict))
		case c.old.SuiteDigest == c.now.SuiteDigest && c.old.VariablesDigest == c.now.VariablesDigest:
			c.note("not_run", old.ID, "the filter left it out")
		default:
			c.note("not_run", old.ID, "the filter left it out, unless the changed suite no longer has it")
		}
	}
}

func (c *comparison) gate() {
	before := map[string]record.Verdict{}
	for _, r := range c.old.Gate {
		if !c.old.leftOut(r) {
			before[r.Name] = r.Verdict
		}
	}
	for _, r := range c.now.Gate {
		was, known := before[r.Name]
		switch met := r.Verdict == record.Passed; {
		case c.now.leftOut(r):
			c.note("not_run", "gate "+r.Name, "the filter left its category out")
		case !met && (!known || was == record.Passed || r.Verdict == record.Failed && was != record.Failed):
			c.note("gate", r.Name, r.Message)
		case !met:
			c.note("still_failing", "gate "+r.Name, r.Message)
		case known && was != record.Passed:
			c.note("fixed", "gate "+r.Name, r.Message)
		}
		delete(before, r.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(before)) {
		c.note("removed", "gate "+name, "was "+string(before[name]))
	}
}

// leftOut reports whether the requirement is for a category of which the run's filter chose nothing.
func (p *Run) leftOut(r Requirement) bool {
	category, ok := strings.CutPrefix(r.Name, "category.")
	return ok && p.Filtered && !slices.ContainsFunc(p.Scenarios, func(s *Scenario) bool { return s.Category == category })
}
