package digest

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/preflight/preflight/reports"
)

func reasonOf(f *reports.Failure) string {
	if f.Check != "" && f.Title() == f.Headline {
		return f.Headline
	}
	return fmt.Sprintf("%s (%s)", f.Headline, cmp.Or(f.Check, string(f.Verdict)))
}

// byCause makes one line of those about scenarios that failed for one cause.
func (n runReport) byCause(lines []string) []string {
	about := map[string]*reports.Scenario{}
	for i := range n.summary.Scenarios {
		if s := &n.summary.Scenarios[i]; s.FirstFailure != nil && s.FirstFailure.Key != "" {
			about[s.ID+": "+reasonOf(s.FirstFailure)] = s
		}
	}
	sharing := map[string][]string{}
	for _, line := range lines {
		if s := about[line]; s != nil {
			sharing[s.FirstFailure.Key] = append(sharing[s.FirstFailure.Key], s.ID)
		}
	}
	var grouped []string
	for _, line := range lines {
		if s := about[line]; s == nil {
			grouped = append(grouped, line)
		} else if ids := sharing[s.FirstFailure.Key]; ids[0] == s.ID {
			grouped = append(grouped, reports.Cause{Scenarios: ids}.Where()+strings.TrimPrefix(line, s.ID))
		}
	}
	return grouped
}
