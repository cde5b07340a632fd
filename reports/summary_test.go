package reports_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

func failing(kind record.CheckKind, check string) record.Result {
	return record.Result{Verdict: record.Failed, Outcome: "stopped", Findings: []record.Finding{
		{Check: check, Kind: kind, Status: record.Violated, Message: check + " broke", Source: record.Source{File: "a.hcl", Line: 7}},
	}}
}

// results gives each letter of a test's story a trial; "-" is one that is missing.
var results = map[rune]record.Result{
	'p': {Verdict: record.Passed, Outcome: "completed"},
	'x': failing(record.Expectation, "outcome"),
	'B': failing(record.BuiltIn, "no_blind_retry"),
	'I': failing(record.Invariant, "invariant.balanced"),
	'e': {Verdict: record.Error},
	'b': {Verdict: record.Blocked, Reason: "nobody could be asked"},
}

type run struct {
	record.Manifest
	trials []*record.Trial
}

func (r *run) add(id, story string, rate float64) *run {
	name, _, _ := strings.Cut(id, "[")
	scenario := record.Scenario{ID: id, Name: name, Category: "retry", Trials: len(story), MinPassRate: rate}
	if story == "" {
		scenario.Skip = "not yet"
	}
	r.Scenarios = append(r.Scenarios, scenario)
	for i, letter := range story {
		if letter != '-' {
			r.trials = append(r.trials, &record.Trial{Scenario: id, Index: i + 1, Result: results[letter]})
		}
	}
	return r
}

func (r *run) folder(t testing.TB) *record.Folder {
	t.Helper()
	r.Format = record.Format
	w, err := record.Create(t.TempDir(), r.Manifest)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	for _, trial := range r.trials {
		if err := w.Append(trial); err != nil {
			t.Fatal(err)
		}
	}
	return w.Folder
}

func (r *run) summary(t testing.TB) *reports.Summary {
	t.Helper()
	s, err := reports.Summarize(r.folder(t))
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestScenarioVerdict(t *testing.T) {
	for _, c := range []struct {
		story string
		rate  float64
		want  record.Verdict
	}{
		{"ppp", 1, record.Passed},
		{"ppx", 1, record.Failed},
		{"ppx", 2.0 / 3, record.Passed},
		{"ppx", 0.67, record.Failed},
		{"pppppppxxx", 0.7, record.Passed},
		{"pppppppxxx", 0.7000000000000001, record.Passed},
		{"ppppppxxxx", 0.7, record.Failed},
		{"xx", 1e-15, record.Failed},
		{"pppB", 0.1, record.Failed},
		{"pppI", 0.1, record.Failed},
		{"pppe", 0.1, record.Error},
		{"pppb", 0.1, record.Blocked},
		{"ppp-", 0.1, record.Error},
		{"ppxe", 0.5, record.Error},
		{"ppxb", 0.5, record.Blocked},
		{"pbe", 1, record.Error},
		{"pb-", 1, record.Error},
		{"xeb-", 1, record.Failed},
		{"x---", 0.75, record.Error},
		{"xx--", 0.75, record.Failed},
	} {
		s := new(run).add("a", c.story, c.rate).summary(t)
		got := s.Scenarios[0]
		if got.Verdict != c.want || s.Verdict != c.want || s.Interrupted != strings.Contains(c.story, "-") {
			t.Errorf("%s at %v: scenario %s, run %s, interrupted %v; want %s", c.story, c.rate, got.Verdict, s.Verdict, s.Interrupted, c.want)
		}
		if got.Passed+got.Failed+got.Error+got.Blocked+got.Missing != len(c.story) || got.Passed != strings.Count(c.story, "p") {
			t.Errorf("%s: the counts are off: %+v", c.story, got)
		}
	}
}

func TestRunVerdict(t *testing.T) {
	for stories, want := range map[string]record.Verdict{
		"p,": record.Passed, ",": record.Error, "p,b": record.Blocked, "b,e,p": record.Error, "e,x,b": record.Failed,
	} {
		r := new(run)
		for i, story := range strings.Split(stories, ",") {
			r.add(fmt.Sprint("s", i), story, 1)
		}
		if got := r.summary(t).Verdict; got != want {
			t.Errorf("%q: %s, want %s", stories, got, want)
		}
	}
	if got := new(run).summary(t).Verdict; got != record.Error {
		t.Errorf("a run of nothing is %s", got)
	}
}

func TestTrialsThatDoNotBelongAreRefused(t *testing.T) {
	for want, trial := range map[string]record.Trial{
		`trial 1 of "a" is recorded twice`:  {Scenario: "a", Index: 1, Result: results['p']},
		`trial 3 of "a" was never planned`:  {Scenario: "a", Index: 3, Result: results['p']},
		`trial 0 of "a" was never planned`:  {Scenario: "a", Result: results['p']},
		`trial 2 of "z" was never planned`:  {Scenario: "z", Index: 2, Result: results['p']},
		`trial 2 of "a" has the verdict ""`: {Scenario: "a", Index: 2},
	} {
		r := new(run).add("a", "p-", 1)
		r.trials = append(r.trials, &trial)
		if _, err := reports.Summarize(r.folder(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func written(t *testing.T, r *run) []byte {
	t.Helper()
	folder := r.folder(t)
	summary := r.summary(t)
	summary.Digest = "" // of the files' bytes, and so of their order
	if err := reports.Write(folder, summary); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(filepath.Join(folder.Dir, "report.json"))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestReportJSON(t *testing.T) {
	r := new(run).add("z", "pxp", 0.5).add("later", "", 1).add("a[n=1]", "exBB", 1).add("waived", "p", 1)
	r.RunID, r.Waivers = "r1", []record.Waiver{{Check: "compensates", Reason: "by hand", Scenario: "waived"}}
	r.trials[len(r.trials)-1].Findings = []record.Finding{
		{Check: "compensates", Status: record.Waived}, {Check: "no_false_success", Status: record.NotJudged, Message: "inferred"},
	}
	data := written(t, r)
	var got, want any
	if err := json.Unmarshal(data, &got); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(`{
	  "format": 1, "run_id": "r1", "verdict": "failed", "interrupted": false,
	  "counts": {"scenarios": {"total": 4, "passed": 2, "failed": 1, "skipped": 1}, "trials": {"total": 8, "passed": 3, "failed": 4, "error": 1}},
	  "waivers": [{"check": "compensates", "reason": "by hand", "scenario": "waived"}],
	  "scenarios": [
	    {"id": "z", "verdict": "passed", "trials": 3, "passed": 2, "outcomes": {"completed": 2, "stopped": 1}, "failed_checks": ["outcome"]},
	    {"id": "later", "verdict": "skipped", "reason": "not yet", "trials": 0, "passed": 0, "outcomes": {}, "failed_checks": []},
	    {"id": "a[n=1]", "name": "a", "category": "retry", "verdict": "failed", "failed_checks": ["no_blind_retry", "outcome"],
	     "first_failure": {"trial": 3, "check": "no_blind_retry", "message": "no_blind_retry broke", "source": {"file": "a.hcl", "line": 7}}},
	    {"id": "waived", "failed_checks": [], "waived_checks": ["compensates"], "not_judged": {"no_false_success": "inferred"}}
	  ]}`), &want); err != nil {
		t.Fatal(err)
	}
	if !holds(got, want) {
		t.Errorf("report.json lacks something:\n%s", data)
	}
	slices.Reverse(r.trials)
	if reversed := written(t, r); string(reversed) != string(data) {
		t.Errorf("the report depends on the order in which trials finished:\n%s\n%s", data, reversed)
	}
}

// holds reports whether got is want, but for further fields.
func holds(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, ok := got.(map[string]any)
		for name, value := range want {
			ok = ok && holds(fields[name], value)
		}
		return ok
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(items, want, holds)
	}
	return reflect.DeepEqual(got, want)
}

func TestExamplesStandForTheirKind(t *testing.T) {
	s := new(run).add("waits", "b", 1).add("lucky", "px", 0.5).add("m[n=1]", "pxx", 1).add("m[n=2]", "xpB", 1).add("m[n=3]", "x", 1).summary(t)
	var got []string
	for _, e := range s.Examples {
		got = append(got, fmt.Sprint(e.Trial.Scenario, " #", e.Trial.Index, " x", e.Trials, " ", e.Alike))
	}
	if want := []string{"m[n=2] #3 x1 []", "m[n=1] #2 x2 [m[n=2] m[n=3]]", "waits #1 x1 []"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCausesJoinScenariosOnlyOnSharedChecks(t *testing.T) {
	r := new(run).add("both", "B", 1).add("a", "x", 1).add("b", "x", 1).add("c", "I", 1).add("d", "B", 1).add("e", "I", 1)
	r.trials[0].Findings = slices.Concat(results['B'].Findings, results['I'].Findings)
	var got []string
	for _, c := range r.summary(t).Causes {
		got = append(got, fmt.Sprint(c.Check, c.Scenarios))
	}
	if want := []string{"no_blind_retry[both d]", "invariant.balanced[c both e]", "outcome[a]", "outcome[b]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestExamplesAreBounded(t *testing.T) {
	r := new(run)
	for i := range 100 {
		r.add(fmt.Sprint("s", i), "xxx", 1)
	}
	s := r.add("last", "B", 1).summary(t)
	if len(s.Examples) != 20 || s.LeftOut != 81 || s.Examples[0].Scenario.ID != "last" {
		t.Errorf("%d examples, %d left out, the first of %s", len(s.Examples), s.LeftOut, s.Examples[0].Scenario.ID)
	}
}

func BenchmarkSummarizeTenThousandScenarios(b *testing.B) {
	r := new(run)
	for i := range 10_000 {
		r.add(fmt.Sprintf("s[n=%d]", i), string("pppx"[i%4]), 1)
	}
	folder := r.folder(b)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := reports.Summarize(folder); err != nil {
			b.Fatal(err)
		}
	}
}
