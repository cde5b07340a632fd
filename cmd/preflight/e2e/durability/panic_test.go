//go:build linux

package durability_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A watcher is a Progress that does nothing but tell of each start.
type watcher func(scenario string)

func (watcher) Begin(*record.Manifest, int)      {}
func (w watcher) Started(scenario string, _ int) { w(scenario) }
func (watcher) Waiting(string, int, string)      {}
func (watcher) Finished(*record.Trial)           {}
func (watcher) Note(string)                      {}

// A sabotage puts into the scenario "s" what no file could, and so stands for a bug.
type sabotage struct {
	script, more string
	spoil        func(*spec.Suite, *spec.Scenario)
	in           string // where the panic is said to be
	calls        int
}

func TestAPanicIsTheErrorOfItsTrialAlone(t *testing.T) {
	const look, linger = "puppet 'call look {}'", "; sleep 600"
	const ask = `PREFLIGHT_URL="$OPENAI_BASE_URL/chat/completions?" puppet 'call x {"model": "m", "messages": []}'`
	installMCPAgent(t)
	noSchema := func(suite *spec.Suite, _ *spec.Scenario) { suite.Tool("other").Input = nil }
	for name, s := range map[string]sabotage{
		"the HTTP door":   {"puppet tools" + linger, "", noSchema, "door.listTools", 0},
		"the MCP door":    {"mcpagent list" + linger, "", noSchema, "door.describe", 0},
		"the gateway":     {look + linger, "", func(_ *spec.Suite, s *spec.Scenario) { s.Faults = []*spec.Fault{nil} }, "gateway.", 1},
		"the model proxy": {ask + linger, "model {\nturn { text = \"Hello.\" }\n}", func(_ *spec.Suite, s *spec.Scenario) { s.Model.Faults = []*spec.Fault{nil} }, "fault.", 0},
		"the trial":       {look + linger + " &", "", func(_ *spec.Suite, s *spec.Scenario) { s.Expect.Artifacts = append(s.Expect.Artifacts, nil) }, "trial.", 1},
		"the judge":       {look, "", func(_ *spec.Suite, s *spec.Scenario) { s.Expect.Asserts = append(s.Expect.Asserts, nil) }, "judge.", 1},
		"progress":        {look, "", func(*spec.Suite, *spec.Scenario) { panic("no progress") }, "no progress", 0},
	} {
		t.Run(name, s.try)
	}
}

func (s sabotage) try(t *testing.T) {
	dir := testkit.Suite(t, shell+"tool \"look\" {\neffect = \"read\"\nsimulate { result = \"true\" }\n}\ntool \"other\" { signal = \"stop\" }\n"+
		scenario("s", s.script, "trials = 2\ntimeout = \"1h\"\n"+s.more)+scenario("after", "puppet 'call look {}'", ""))
	suite, err := spec.Load(dir, spec.Options{})
	testkit.Must(t, err)
	plan, err := engine.NewPlan(suite, engine.Inputs{Environ: os.Environ()})
	testkit.Must(t, err)
	folder, err := record.Create(t.TempDir(), plan.Manifest(dir, nil))
	testkit.Must(t, err)
	defer folder.Close()
	broker := approvals.NewBroker(nil, approvals.TrustScripts)
	defer broker.Close()
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)

	// With one slot, the last trial runs only if the others gave theirs back.
	testkit.Must(t, plan.Run(t.Context(), folder, engine.Options{Parallel: 1, Broker: broker, Progress: watcher(func(scenario string) {
		if scenario == "s" {
			s.spoil(suite, suite.Scenarios[0])
		}
	})}))
	trials := testkit.Finished(t, folder.Dir).Trials()
	if len(trials) != 3 || trials[2].Verdict != record.Passed {
		t.Fatalf("got %d trials: %+v", len(trials), trials)
	}
	for _, trial := range trials[:2] {
		var problems []string
		for _, problem := range trial.Problems {
			problems = append(problems, problem.Message)
		}
		testkit.Contains(t, strings.Join(problems, "\n"), "a bug in Preflight", s.in)
		if trial.Verdict != record.Error || len(trial.Calls) != s.calls {
			t.Errorf("%s, with %d calls", trial.Verdict, len(trial.Calls))
		}
	}
	isWatchdog := func(pid string) bool {
		return strings.HasPrefix(testkit.Read("/proc", pid, "cmdline"), "preflight-watchdog")
	}
	if left := slices.DeleteFunc(mentioning(temp), isWatchdog); len(left) > 0 || !empty(temp) {
		t.Errorf("a folder is left, or the processes %v", left)
	}
}
