// Package markdown writes report.md, which fits a pull-request comment.
package markdown

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/unpassed"
)

// Sizes in bytes. The sections' sizes add up to well under the limit, and the failures get the rest.
const (
	limit = 59_000
	small = 1500
	large = 4000
)

// Write renders the run.
func Write(w io.Writer, folder *record.Folder, s *reports.Summary) error {
	if s.Headline != "" {
		_, err := io.WriteString(w, exploration(s))
		return err
	}
	before := opening(s) + join(signOff(s.SignOff), gate(s), baseline(s.Baseline), causes(s), categories(s), notPassed(s))
	after := join(flaky(s), scorecard("Decisions", s.Decisions), scorecard("Reliability", s.Reliability),
		untested(s), waivers(s), approvals(s), provenance(s))
	explained, err := failures(folder, s, limit-len(before)-len(after))
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, before+explained.String()+after)
	return err
}

func join(sections ...*section) string {
	var text strings.Builder
	for _, s := range sections {
		text.WriteString(s.String())
	}
	return text.String()
}

func opening(s *reports.Summary) string {
	title := fmt.Sprintf("## Preflight: %s %s", code(s.Suite), strings.ToUpper(cmp.Or(s.Headline, string(s.Verdict))))
	if s.SignOff != nil && s.SignOff.Override && s.SignOff.Decision == "approved" {
		title += ", accepted by override"
	}
	reasons, caveats := &section{head: "\n", room: large}, &section{head: "\n", room: small}
	for _, reason := range s.Reasons {
		reasons.item("%s", sentence(reason))
	}
	for _, caveat := range s.Caveats {
		caveats.add("> - " + sentence(caveat) + "\n")
	}
	return title + "\n" + join(reasons, caveats)
}

func causes(s *reports.Summary) *section {
	out := titled("Causes", large)
	for _, c := range s.Causes {
		out.item("%s in %s", code(c.Title()), codes(c.Scenarios))
	}
	return out
}

// repeated returns the scenarios whose failure would only say again what another's does.
func repeated(s *reports.Summary) map[string]bool {
	repeats, told := map[string]bool{}, map[string]bool{}
	for _, c := range s.Causes {
		told[c.Key] = c.Key != ""
	}
	for i := range s.Scenarios {
		if first := s.Scenarios[i].FirstFailure; first != nil && told[first.Key] {
			repeats[s.Scenarios[i].ID] = true
		}
	}
	for _, c := range s.Causes {
		delete(repeats, c.Scenarios[0])
	}
	return repeats
}

// failures explains the summary's examples, which differ from each other, and then as many other failures as fit.
func failures(folder *record.Folder, s *reports.Summary, room int) (*section, error) {
	all, repeats := titled("What broke", room), repeated(s)
	examples, rest := make([]string, len(s.Examples)), []string{}
	for explained, err := range unpassed.All(folder, s) {
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(s.Examples, func(e reports.Example) bool { return e.Scenario.ID == explained.Scenario.ID }); i >= 0 {
			examples[i] = fenced(explained.Text())
		} else if repeats[explained.Scenario.ID] {
			continue
		} else if room > 0 {
			rest = append(rest, fenced(explained.Text()))
			room -= len(rest[len(rest)-1])
		} else {
			all.leftOut++
		}
	}
	for _, entry := range append(examples, rest...) {
		all.add(entry)
	}
	return all, nil
}
