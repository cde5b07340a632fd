package markdown

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/diff"
	"github.com/preflight/preflight/reports/internal/unpassed"
	"github.com/preflight/preflight/reports/signoff"
	"github.com/preflight/preflight/reports/terminal"
)

const timeLayout = "2006-01-02 15:04:05 MST"

func verdict(v record.Verdict) string {
	if v == record.Passed {
		return string(v)
	}
	return "**" + string(v) + "**"
}

// codes lists the first few names, and counts the rest.
func codes(names []string) string {
	const most = 8
	var shown []string
	for _, name := range names[:min(len(names), most)] {
		shown = append(shown, code(name))
	}
	if len(names) > most {
		shown = append(shown, fmt.Sprintf("and %d more", len(names)-most))
	}
	return strings.Join(shown, ", ")
}

func because(reason string) string {
	if reason == "" {
		return ""
	}
	return ": " + code(reason)
}

func vote(v record.Vote) string {
	verb := "rejected"
	if v.Approve {
		verb = "approved"
	}
	if v.Signed() {
		verb += " with the key " + code(v.Voter)
	}
	return fmt.Sprintf("%s %s at %s%s", code(cmp.Or(v.Name, v.Voter)), verb, v.At.UTC().Format(timeLayout), because(v.Reason))
}

func signOff(o *record.SignOff) *section {
	out := titled("Sign-off", small)
	if o == nil {
		return out
	}
	if o.Decision == signoff.Pending {
		out.item("The review is %s: its votes are short of the quorum.", code(o.Decision))
	} else {
		out.item("The review ended %s at %s.", code(o.Decision), o.At.UTC().Format(timeLayout))
	}
	if o.Override {
		out.item("**This is an override:** the run had not passed.")
	}
	for _, v := range o.Votes {
		out.item("%s", vote(v))
	}
	return out
}

func gate(s *reports.Summary) *section {
	out := table("Gate", large, "Requirement", "Verdict", "Why")
	for _, met := range []bool{false, true} {
		for _, r := range s.Gate {
			if met != (r.Verdict == record.Passed) {
				continue
			}
			why := sentence(r.Message)
			if r.Condition != "" {
				why += ": " + code(strings.Join(strings.Fields(r.Condition), " "))
			}
			for _, v := range r.Values {
				why += fmt.Sprintf("; %s is %s", code(v.Expr), code(v.Value))
			}
			out.add(row(code(r.Name), verdict(r.Verdict), why))
		}
	}
	return out
}

func baseline(d *diff.Diff) *section {
	out := titled("Since the baseline", large)
	if d == nil {
		return out
	}
	if d.Regressed {
		out.item("**Regressed** since %s.", code(d.OldRunID))
	} else {
		out.item("No regression since %s.", code(d.OldRunID))
	}
	for _, s := range d.Sections {
		for _, change := range s.Changes {
			out.item("%s: %s%s", sentence(s.Label), code(change.Subject), because(change.Detail))
		}
	}
	return out
}

func categories(s *reports.Summary) *section {
	out := table("Scenarios", small, "Category", "Passed", "Failed", "Error", "Blocked", "Skipped")
	for _, c := range s.Categories {
		if n := c.Counts; c.Ran() > 0 {
			out.add(row(code(c.Name), strconv.Itoa(n.Passed), strconv.Itoa(n.Failed), strconv.Itoa(n.Error), strconv.Itoa(n.Blocked), strconv.Itoa(n.Skipped)))
		} else if c.LeftOut() != "" {
			out.add(row(code(c.Name), "not tested", "", "", "", strconv.Itoa(n.Skipped)))
		}
	}
	return out
}

func notPassed(s *reports.Summary) *section {
	out := table("Not passed", large, "Scenario", "Verdict", "Trials passed", "Failed checks")
	for i := range s.Scenarios {
		if scenario := &s.Scenarios[i]; unpassed.Has(scenario) {
			out.add(row(code(scenario.ID), verdict(scenario.Verdict), fmt.Sprintf("%d of %d", scenario.Passed, scenario.Trials), codes(scenario.FailedChecks)))
		}
	}
	return out
}

func flaky(s *reports.Summary) *section {
	out := titled("Flaky", small)
	for i := range s.Scenarios {
		if scenario := &s.Scenarios[i]; scenario.Flaky() {
			out.item("%s %s", code(scenario.ID), sentence(terminal.PassRate(scenario)))
		}
	}
	return out
}

func scorecard(title string, figures reports.Scorecard) *section {
	out := table(title, 2*small, "Figure", "Value", "Basis")
	for _, f := range figures {
		out.add(row(f.Label, f.Text(), f.Basis()))
	}
	for _, f := range figures {
		for _, part := range f.Parts {
			if part.Count > 0 {
				out.add(row(f.Label+": "+code(part.Label), part.Text(), part.Basis()))
			}
		}
	}
	return out
}

func untested(s *reports.Summary) *section {
	out := titled("Not tested", large)
	for _, gap := range s.Coverage {
		if len(gap.Items) > 0 {
			out.item("%s: %s", gap.Label, codes(gap.Items))
		}
	}
	for _, c := range s.Categories {
		if len(c.FilteredOut) > 0 {
			out.item("Filtered out of %s: %s", code(c.Name), codes(c.FilteredOut))
		}
	}
	notJudged := map[string][]string{}
	for i := range s.Scenarios {
		scenario := &s.Scenarios[i]
		if scenario.Verdict == record.Skipped {
			out.item("%s is skipped%s", code(scenario.ID), because(scenario.Reason))
		}
		for check := range scenario.NotJudged {
			notJudged[check] = append(notJudged[check], scenario.ID)
		}
	}
	for _, check := range slices.Sorted(maps.Keys(notJudged)) {
		out.item("%s was not judged in %s", code(check), codes(notJudged[check]))
	}
	return out
}

func waivers(s *reports.Summary) *section {
	out := titled("Waivers", small)
	for _, w := range s.Waivers {
		out.item("%s for %s%s", code(w.Check), code(cmp.Or(w.Tool, w.Scenario)), because(w.Reason))
	}
	return out
}

func approvals(s *reports.Summary) *section {
	out := titled("Approvals", 2*small)
	out.leftOut = s.ApprovalsLeftOut
	for _, a := range s.Approvals {
		text := fmt.Sprintf("%s for %s in %s: %s", code(a.Policy), code(a.Tool), code(a.Scenario), sentence(a.Decision))
		if a.Via != "" {
			text += " via " + sentence(a.Via)
		}
		for _, v := range a.Votes {
			text += "; " + vote(v)
		}
		out.item("%s", text)
	}
	return out
}

func provenance(s *reports.Summary) *section {
	out := titled("Provenance", small)
	out.item("Run %s, started %s, seed %d, Preflight %s", code(s.RunID), s.Started.UTC().Format(timeLayout), s.Seed, code(s.Provenance.Version))
	out.item("Evidence %s", code(s.Digest))
	out.item("Suite %s", code(s.SuiteDigest))
	for _, agent := range s.Provenance.Agents {
		switch {
		case agent.AlreadyRunning:
			out.item("Agent %s, a service that was already running", code(agent.Name))
		case len(agent.Outside) > 0:
			out.item("Agent %s at %s, **which does not hold** %s", code(agent.Name), code(agent.Commit), code(strings.Join(agent.Outside, ", ")))
		case agent.Commit == "":
			out.item("Agent %s, not in a git checkout", code(agent.Name))
		case agent.Dirty:
			out.item("Agent %s at %s, **with uncommitted changes**", code(agent.Name), code(agent.Commit))
		default:
			out.item("Agent %s at %s", code(agent.Name), code(agent.Commit))
		}
	}
	return out
}
