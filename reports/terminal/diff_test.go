package terminal_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/preflight/preflight/reports/diff"
	"github.com/preflight/preflight/reports/terminal"
)

func TestDiffAndBaselineShowEachChange(t *testing.T) {
	for regressed, verdict := range map[bool]string{true: "REGRESSED since r0", false: "No regression since r0"} {
		r := mixedRun()
		s := r.summary(t)
		s.Baseline = &diff.Diff{OldRunID: "r0", NewRunID: "r1", Regressed: regressed, Sections: []diff.Section{
			{Label: "Changed decisions", Changes: []diff.Change{{Subject: "books", Detail: "now \x1b[2J"}}},
		}}
		var alone, atTheEnd bytes.Buffer
		if err := terminal.Diff(&alone, terminal.Options{}, s.Baseline); err != nil {
			t.Fatal(err)
		}
		r.play(&atTheEnd, terminal.Options{}, s)
		for _, out := range []string{alone.String(), atTheEnd.String()} {
			if !strings.Contains(out, "Changed decisions\n  - books: now \\x1b[2J\n\n"+verdict) {
				t.Errorf("got:\n%s", out)
			}
		}
	}
}
