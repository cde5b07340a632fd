package html

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/diff"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/reports/internal/story"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run makes a folder of passing trials, each changed by edit, which is given its place in the run.
func run(t testing.TB, scenarios, trials int, edit func(int, *record.Trial)) (*record.Folder, *reports.Summary) {
	folder := &record.Folder{Dir: t.TempDir(), Manifest: record.Manifest{Suite: "shop", SuiteScenarios: scenarios}}
	var lines bytes.Buffer
	for s := range scenarios {
		id := fmt.Sprintf("s%d", s)
		folder.Manifest.Scenarios = append(folder.Manifest.Scenarios, record.Scenario{ID: id, Name: id, Category: "retry", Trials: trials, MinPassRate: 1})
		for i := range trials {
			trial := record.Trial{ID: fmt.Sprintf("%s-%d", id, i), Scenario: id, Index: i + 1, Input: strings.Repeat("x", 1500), Result: record.Result{Verdict: record.Passed}}
			if edit(s*trials+i, &trial); trial.Verdict != "" {
				check(t, json.NewEncoder(&lines).Encode(trial))
			}
		}
	}
	check(t, os.WriteFile(filepath.Join(folder.Dir, "trials.jsonl"), lines.Bytes(), 0o600))
	summary, err := reports.Summarize(folder)
	check(t, err)
	return folder, summary
}

func fail(t *record.Trial, message string) {
	t.Verdict, t.Findings = record.Failed, []record.Finding{{Check: "no_duplicate_effect", Status: record.Violated, Message: message}}
}

type page struct {
	text  string
	lines []string
	Rows  []struct {
		ID, Trials string
		Lines      map[int]int
	}
}

func render(t *testing.T, folder *record.Folder, s *reports.Summary) page {
	t.Helper()
	var b strings.Builder
	check(t, Write(&b, folder, s))
	if b.Len() >= 10_000_000 {
		t.Errorf("the page has %d bytes", b.Len())
	}
	data := func(id string) string {
		_, rest, _ := strings.Cut(b.String(), `id="`+id+`">`)
		text, _, _ := strings.Cut(rest, "</script>")
		return text
	}
	p := page{text: b.String(), lines: strings.Split(data("trial-data"), "\n")}
	check(t, json.Unmarshal([]byte(data("matrix-data")), &p))
	for _, row := range p.Rows {
		for index, line := range row.Lines {
			if want := fmt.Sprintf(`"id":"%s-%d"`, row.ID, index-1); !strings.Contains(p.lines[line], want) {
				t.Fatalf("line %d is not %s", line, want)
			}
		}
	}
	return p
}

func (p page) says(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(p.text, text) {
			t.Errorf("the page does not say %q", text)
		}
	}
}

func TestLateFailuresAreKeptAmongManyPasses(t *testing.T) {
	folder, s := run(t, 10_000, 1, func(n int, trial *record.Trial) {
		if n >= 9900 {
			fail(trial, "twice")
		}
	})
	p := render(t, folder, s)
	p.says(t, fmt.Sprintf("%d that passed and 0 that did not", 10_000-len(p.lines)))
	if first := p.Rows[0]; len(p.Rows) != 10_000 || first.ID != "s9900" || first.Trials != "f" || len(first.Lines) != 1 {
		t.Errorf("%d rows, of which the first is %+v", len(p.Rows), first)
	}
}

func TestEveryScenarioKeepsAFailureWhenNotAllFit(t *testing.T) {
	folder, s := run(t, 100, 100, func(n int, trial *record.Trial) {
		if n%100 > 0 {
			fail(trial, "twice")
		}
	})
	p := render(t, folder, s)
	p.says(t, fmt.Sprintf("100 that passed and %d that did not", 9900-len(p.lines)))
	for _, row := range p.Rows {
		if _, kept := row.Lines[2]; !kept || row.Trials != "p"+strings.Repeat("f", 99) {
			t.Fatalf("%+v", row)
		}
	}
}

func TestMissingTrialIsNotShownAsPassed(t *testing.T) {
	folder, s := run(t, 1, 1000, func(n int, trial *record.Trial) {
		if n == 998 {
			trial.Verdict = ""
		}
	})
	if p := render(t, folder, s); p.Rows[0].Trials != strings.Repeat("p", 998)+"mp" {
		t.Errorf("the trials are %s", p.Rows[0].Trials)
	}
}

func TestOnlyAHugeTrialIsCut(t *testing.T) {
	folder, s := run(t, 2, 1, func(n int, trial *record.Trial) {
		if fail(trial, "twice"); n == 0 {
			trial.Input = strings.Repeat("x", 11_000_000)
		}
	})
	if p := render(t, folder, s); len(p.lines) != 2 || !strings.Contains(p.lines[0], `"cut":true`) || strings.Contains(p.lines[1], `"cut"`) {
		t.Errorf("the lines are %.200q", p.lines)
	}
}

func TestSummaryShowsPeopleAndKeepsTheirTextAsText(t *testing.T) {
	const text, shown = "</script><img src=x>\u202e\x1b[2J", `&lt;/script&gt;&lt;img src=x&gt;\u202e\u001b[2J`
	votes := []record.Vote{{Voter: "U1", Name: "reviewer", Approve: true, Reason: text}}
	folder, s := run(t, 1, 1, func(_ int, trial *record.Trial) {
		fail(trial, text)
		trial.Approvals = []record.Approval{{Tool: "refund", Decision: "approved", Via: "slack", Votes: votes}}
	})
	s.SignOff = &record.SignOff{Decision: "approved", Override: true, Votes: votes}
	s.Waivers = []record.Waiver{{Check: "compensates", Tool: "refund", Reason: text}}
	s.Gate = []reports.Requirement{{Name: "assert.cheap", Verdict: record.Failed, Message: text, Values: []record.Value{{Expr: "cost", Value: "3"}}}}
	s.Baseline = &diff.Diff{Regressed: true, Sections: []diff.Section{{Label: "Newly failing", Changes: []diff.Change{{Subject: "s0", Detail: text}}}}}
	p := render(t, folder, s)
	p.says(t, "Failed, and accepted by override", "<b>reviewer</b> (U1) approved at", "Regressed", "Newly failing", "<code>cost</code> is 3")
	if n := strings.Count(p.text, shown); n != 6 || strings.Contains(p.text, "<img") || strings.Count(p.text, "</script") != 3 {
		t.Errorf("the text is shown %d times, want 6, and never as markup", n)
	}
}

func TestPassIsQualifiedByARejectedSignOff(t *testing.T) {
	folder, s := run(t, 1, 1, func(int, *record.Trial) {})
	render(t, folder, s).says(t, "<h1>Passed</h1>", "1 of 1 trial.</footer>")
	s.SignOff = &record.SignOff{Decision: "rejected"}
	render(t, folder, s).says(t, "<h1>Passed, but the sign-off was not given</h1>")
}

func TestCompareCountsEqualRowsOneByOne(t *testing.T) {
	got := prose.JSON(story.Compare(record.Table{Name: "t", Before: []any{"a", "b", "b"}, After: []any{"a", "a", "b"}}))
	if want := `{"name":"t","before":3,"after":3,"removed":["b"],"added":["a"],"same":["a","b"]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func BenchmarkWrite10000Passes(b *testing.B) {
	folder, s := run(b, 100, 100, func(int, *record.Trial) {})
	for b.Loop() {
		check(b, Write(io.Discard, folder, s))
	}
}
