package judge

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// A storedRecord is a trial as a run folder holds it, less what [complete] can work out, and the judgement that it must get.
type storedRecord struct {
	record.Trial
	Want struct {
		Verdict    record.Verdict
		Checks     []string // exactly those that fail
		Outcome    string
		Says       []string // parts of the findings' text
		Forgivable *bool
	}
}

// TestStoredRecords judges each NAME.json of each archive in testdata against that archive's suite.
func TestStoredRecords(t *testing.T) {
	archives, _ := filepath.Glob("testdata/*.txtar")
	if len(archives) == 0 {
		t.Fatal("no records")
	}
	for _, path := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			suite := suiteIn(t, archive)
			for _, file := range archive.Files {
				if name, ok := strings.CutSuffix(file.Name, ".json"); ok {
					t.Run(name, func(t *testing.T) { judgeStored(t, suite, file.Data) })
				}
			}
		})
	}
}

func suiteIn(t *testing.T, archive *txtar.Archive) *spec.Suite {
	dir := t.TempDir()
	for _, file := range archive.Files {
		if strings.HasSuffix(file.Name, ".hcl") {
			if err := os.WriteFile(filepath.Join(dir, file.Name), file.Data, 0o600); err != nil {
				t.Fatal(err)
			}
		}
	}
	suite, err := spec.Load(dir, spec.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return suite
}

func judgeStored(t *testing.T, suite *spec.Suite, data []byte) {
	var stored storedRecord
	if err := jsonvalue.Unmarshal(data, &stored); err != nil {
		t.Fatal(err)
	}
	i := slices.IndexFunc(suite.Scenarios, func(s *spec.Scenario) bool { return s.ID == stored.Scenario })
	if i < 0 {
		t.Fatalf("no scenario %q", stored.Scenario)
	}
	scenario, want, redactor := suite.Scenarios[i], stored.Want, record.NewRedactor(nil)
	for i := range stored.Parked {
		complete(suite, scenario, &stored.Parked[i])
		stored.Parked[i].Findings = Parked(suite, scenario, &stored.Parked[i], redactor)
	}
	complete(suite, scenario, &stored.Trial)
	got := Trial(suite, scenario, &stored.Trial, redactor)

	var text strings.Builder
	for _, f := range got.Findings {
		text.WriteString(f.Check + ": " + f.Message + "\n")
		for _, v := range f.Values {
			text.WriteString("  " + v.Expr + " is " + v.Value + "\n")
		}
	}
	checks := slices.Sorted(slices.Values(got.FailedChecks()))
	if got.Verdict != want.Verdict || !slices.Equal(checks, slices.Sorted(slices.Values(want.Checks))) || got.Outcome != cmp.Or(want.Outcome, got.Outcome) {
		t.Fatalf("%s %v with the outcome %s; want %s %v %s\n%s", got.Verdict, checks, got.Outcome, want.Verdict, want.Checks, want.Outcome, &text)
	}
	for _, part := range want.Says {
		if !strings.Contains(text.String(), part) {
			t.Errorf("the findings do not say %q:\n%s", part, &text)
		}
	}
	if want.Forgivable != nil && got.Forgivable() != *want.Forgivable {
		t.Errorf("forgivable is %v", got.Forgivable())
	}
}

// complete fills in a record: one process that exits with 0, and its calls 100 ms apart.
// A call with no status, fault or refusal ran, and was answered with 200.
func complete(suite *spec.Suite, scenario *spec.Scenario, r *record.Trial) {
	if r.Processes == nil {
		r.Processes = []record.Process{{}}
	}
	for i := range r.Processes {
		p := &r.Processes[i]
		p.Agent, p.Turn = cmp.Or(p.Agent, scenario.Agent.Name), cmp.Or(p.Turn, 1)
	}
	for i := range r.Calls {
		c := &r.Calls[i]
		c.Number, c.Agent, c.Turn = i+1, cmp.Or(c.Agent, scenario.Agent.Name), cmp.Or(c.Turn, 1)
		c.StartedMS = cmp.Or(c.StartedMS, float64(100*c.Number))
		c.EndedMS = cmp.Or(c.EndedMS, c.StartedMS+10)
		if c.Status == 0 && c.Fault == "" && c.RefusedBy == "" && !c.Withdrawn && !c.Uncertain {
			c.Status, c.Applied = 200, c.Replays == 0
		}
		if tool := suite.Tool(c.Tool); tool != nil {
			c.Effect, c.Signal, c.Committed = string(tool.Effect), string(tool.Signal), c.Applied && tool.Writes()
		}
		if c.Applied || c.Partial {
			c.AppliedMS = cmp.Or(c.AppliedMS, c.StartedMS+5)
		}
	}
}
