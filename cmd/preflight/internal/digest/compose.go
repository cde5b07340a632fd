package digest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/approvals/slack"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/diff"
)

const timeFormat = "Mon 2 Jan 15:04 MST"

// A runReport is what a digest is written from: a run so far, and its diff with the one before.
type runReport struct {
	folder  *record.Folder
	summary *reports.Summary
	diff    *diff.Diff // nil without an earlier run
	waiting []*approvals.Ticket
	cost    string
}

// compose writes the digest, and reports whether anything changed since the earlier run.
func (n runReport) compose() (d slack.Digest, changed bool) {
	s, m := n.summary, &n.folder.Manifest
	state, tally := strings.ToUpper(string(s.Verdict)), s.Counts.Scenarios
	switch {
	case len(n.waiting) > 0 && s.Verdict == record.Failed:
		state = "FAILED, and waiting for approval"
	case len(n.waiting) > 0:
		state = "Waiting for approval"
	case s.Interrupted && s.Verdict != record.Failed:
		state = "INTERRUPTED"
	}
	d.Title = state + ": " + subject(s.Suite, m.Schedule)
	d.Gist = fmt.Sprintf("%d of %d scenarios passed", tally.Passed, tally.Total-tally.Skipped)
	d.Facts = append([]string{d.Gist, "Cost: " + n.cost}, scheduleFacts(m.Schedule, m.Started)...)
	for _, agent := range s.Provenance.Agents {
		fact := fmt.Sprintf("Commit: %.12s", agent.Commit)
		if agent.Dirty {
			fact += " (dirty)"
		}
		if agent.Commit != "" && !slices.Contains(d.Facts, fact) && len(d.Facts) < 8 {
			d.Facts = append(d.Facts, fact)
		}
	}
	d.Footer = "Preflight · run " + s.RunID

	failing, firstRun := n.failing(), n.diff == nil
	newly, unmet, fixed := n.changes("newly_failing", failing), n.changes("gate", failing), n.changes("fixed", nil)
	for _, r := range s.Gate {
		if firstRun && r.Verdict == record.Failed {
			unmet = append(unmet, r.Name+": "+r.Message)
		}
	}
	still := n.changes("still_failing", failing)
	if firstRun {
		d.Facts = append(d.Facts, "No earlier run to compare with")
	} else {
		d.Footer += " · compared with " + n.diff.OldRunID
	}
	for _, section := range []approvals.Section{
		{Heading: "Newly failing", Lines: newly},
		{Heading: "Failing", Lines: n.allFailing(failing)},
		{Heading: "Gate not met", Lines: unmet},
		{Heading: "Waiting approvals", Lines: n.tickets()},
		{Heading: "Fixed", Lines: fixed},
		{Heading: "Flaky", Lines: n.flaky()},
		{Heading: "Still failing", Lines: still},
		{Heading: "Removed", Lines: n.changes("removed", nil)},
		{Heading: "What changed", Lines: n.changes("inputs", nil)},
		{Heading: "Caveats", Lines: n.caveats()},
	} {
		if len(section.Lines) == 0 {
			continue
		}
		if slices.Contains([]string{"Newly failing", "Waiting approvals", "Fixed", "Flaky"}, section.Heading) {
			d.Gist += fmt.Sprintf(", %d %s", len(section.Lines), strings.ToLower(section.Heading))
		}
		section.Heading += fmt.Sprintf(" (%d)", len(section.Lines))
		section.Lines = n.byCause(section.Lines)
		d.Sections = append(d.Sections, section)
	}
	return d, firstRun || s.Interrupted || len(newly)+len(unmet)+len(fixed)+len(n.changes("removed", nil)) > 0 ||
		n.failsDifferently() || m.Schedule != nil && m.Schedule.Missed > 0
}

func subject(suite string, schedule *record.Schedule) string {
	if schedule == nil {
		return suite
	}
	return suite + " (" + schedule.Name + ")"
}

func scheduleFacts(schedule *record.Schedule, started time.Time) []string {
	if schedule == nil {
		return nil
	}
	facts := []string{"Due: " + schedule.Due.Format(timeFormat)}
	if late := started.Sub(schedule.Due).Round(time.Minute); late >= 10*time.Minute {
		facts[0] += ", begun " + strings.TrimSuffix(late.String(), "0s") + " late"
	}
	if schedule.Missed > 0 {
		facts = append(facts, fmt.Sprintf("Earlier runs missed: %d", schedule.Missed))
	}
	return facts
}

// failing gives, by id, why each scenario did not pass. One that is only unfinished has an empty reason.
func (n runReport) failing() map[string]string {
	why := map[string]string{}
	for i := range n.summary.Scenarios {
		switch s := &n.summary.Scenarios[i]; {
		case s.Verdict == record.Passed || s.Verdict == record.Skipped:
		case s.FirstFailure != nil:
			why[s.ID] = reasonOf(s.FirstFailure)
		case s.Missing > 0:
			why[s.ID] = ""
		}
	}
	// An unfinished run cannot meet these yet.
	for _, r := range n.summary.Gate {
		if n.summary.Interrupted && r.Verdict == record.Error {
			why[r.Name], why["gate "+r.Name] = "", ""
		}
	}
	return why
}

// allFailing lists the failing scenarios, but only if there is no earlier run to compare with.
func (n runReport) allFailing(failing map[string]string) (lines []string) {
	for i := range n.summary.Scenarios {
		if id := n.summary.Scenarios[i].ID; n.diff == nil && failing[id] != "" {
			lines = append(lines, id+": "+failing[id])
		}
	}
	return lines
}

// changes returns the lines of one of the diff's sections. A reason replaces a line's detail, and an empty one drops the line.
func (n runReport) changes(section string, reasons map[string]string) (lines []string) {
	for _, change := range n.section(section) {
		if reason, given := reasons[change.Subject]; !given || reason != "" {
			lines = append(lines, change.Subject+": "+cmp.Or(reason, change.Detail))
		}
	}
	return lines
}

func (n runReport) section(name string) []diff.Change {
	if n.diff != nil {
		for _, section := range n.diff.Sections {
			if section.Name == name {
				return section.Changes
			}
		}
	}
	return nil
}

// failsDifferently reports whether a scenario that failed before now breaks other checks.
func (n runReport) failsDifferently() bool {
	return slices.ContainsFunc(n.section("still_failing"), func(c diff.Change) bool { return c.Differs })
}

func (n runReport) flaky() (lines []string) {
	for i := range n.summary.Scenarios {
		if s := &n.summary.Scenarios[i]; s.Repeats != nil && s.Repeats.Flaky {
			lines = append(lines, fmt.Sprintf("%s: %d of %d trials passed", s.ID, s.Passed, s.Repeats.Judged))
		}
	}
	return lines
}

func (n runReport) tickets() (lines []string) {
	for _, t := range n.waiting {
		lines = append(lines, fmt.Sprintf("%s: %s under %s, until %s", t.Scenario, t.Tool, t.Policy.Name, t.Expires.Format(timeFormat)))
	}
	return lines
}

func (n runReport) caveats() []string {
	if len(n.waiting) > 0 {
		return n.summary.StandIns() // the other caveats would call the run partial, though it is only waiting
	}
	return n.summary.Caveats
}

// costOf adds up what every trial spent, judged or not.
func costOf(folder *record.Folder) (string, error) {
	total, known, unknown := 0.0, 0, 0
	for trial, err := range folder.Trials() {
		switch {
		case err != nil:
			return "", err
		case trial.Usage == nil:
		case trial.Usage.Cost == nil:
			unknown++
		default:
			total, known = total+*trial.Usage.Cost, known+1
		}
	}
	text := reports.Figure{Unit: reports.Money, Value: &total}.Text()
	switch {
	case known == 0:
		return "not measured", nil
	case unknown > 0:
		return fmt.Sprintf("at least %s; unknown for %d of %d trials", text, unknown, known+unknown), nil
	case folder.Manifest.Replayed:
		return text + " as recorded; a replay costs nothing", nil
	}
	return text, nil
}
