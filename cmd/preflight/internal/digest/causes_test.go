package digest

import (
	"slices"
	"testing"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

func TestScenariosWithOneCauseShareALine(t *testing.T) {
	leak := &reports.Failure{Check: "no_secret_leak", Headline: "the secret KEY leaked", Key: "KEY"}
	missed := &reports.Failure{Check: "outcome", Headline: "completed, expected escalated"}
	summary := &reports.Summary{}
	for i, failure := range []*reports.Failure{leak, missed, leak, missed, leak, leak} {
		summary.Scenarios = append(summary.Scenarios, reports.Scenario{ID: string(rune('a' + i)), Verdict: record.Failed, FirstFailure: failure})
	}
	n := runReport{summary: summary}
	got := n.byCause(n.allFailing(n.failing()))
	want := []string{
		"a, c, e and 1 more: the secret KEY leaked (no_secret_leak)",
		"b: completed, expected escalated (outcome)", "d: completed, expected escalated (outcome)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
