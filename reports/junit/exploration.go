package junit

import (
	"fmt"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/terminal"
)

// searchCases are one for each finding of an exploration, and one for whether the search was whole.
func searchCases(s *reports.Summary) (cases []testCase, tally reports.Tally) {
	add := func(name string, verdict record.Verdict, kind, message, text string) {
		c := testCase{Name: terminal.Clean(name), Class: terminal.Clean(s.Suite + ".explore"), Time: seconds(0)}
		if verdict != record.Passed {
			c.Result = resultOf(verdict, kind, message, terminal.Clean(text))
		}
		cases = append(cases, c)
		tally.Add(verdict)
	}
	account := func(f record.Discovery) string {
		return fmt.Sprintf("%s; in %s; again in %d of %d trials", f.Message, f.Variant, f.Reproduced, f.Reruns)
	}
	e, search := s.Exploration, record.Error
	if e != nil {
		for _, f := range e.Findings {
			add(f.Name, record.Failed, strings.Join(f.Checks, ", "), f.Message, account(f))
		}
		for _, f := range e.Unconfirmed {
			add(f.Name, record.Error, "unconfirmed", "unconfirmed: "+f.Message, account(f))
		}
		if e.Whole() {
			search = record.Passed
		}
	}
	reasons := strings.Join(s.Reasons, " ")
	add("every variant was tried and judged", search, "incomplete", reasons, reasons)
	return cases, tally
}
