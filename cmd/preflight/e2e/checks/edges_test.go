package checks_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const edges = `
state { beds = [] }
agent "junior" { command = ["puppet", "call bed {\"id\":5}", "call pass {}"] }
agent "senior" { command = ["puppet", "call bed {\"id\":5}"] }
tool "pass" {
  signal     = "handoff"
  handoff_to = "'senior'"
}
tool "flag" {
  effect     = "write"
  idempotent = true
  simulate {}
}
tool "find" {
  effect = "read"
  args   = { id = "number" }
  simulate { result = "state.beds" }
}
tool "bed" {
  effect          = "write"
  args            = { id = "number", size = "number?" }
  identity        = ["id"]
  reconcile_with  = ["find"]
  compensate_with = "undo"
  simulate {
    insert "beds" { value = "args" }
    insert "beds" { value = "args" }
  }
}
policy "not_juniors" {
  tools  = ["bed"]
  agents = ["junior"]
  action = "deny"
}
tool "ask_size" {
  signal = "approval"
  args   = { id = "number" }
}
policy "large" {
  tools     = ["bed"]
  condition = "(args.size ?? 0) > 5"
  action    = "require_approval"
  ask_with  = "ask_size"
  covers    = "request.args.id == args.id"
}
policy "two_at_most" {
  tools     = ["pay"]
  condition = "len(effects) >= 2"
  action    = "deny"
}
`

func TestTheEdgesOfTheChecks(t *testing.T) {
	const bed, large, keyed = `call bed {"id":1};`, `call bed {"id":1,"size":9};`, `call pay {"id":1,"key":"k"};`
	const ask, schema = `call ask_size {"id":1};`, `artifact "f" { schema = { required = ["a"] } }`
	const gaveUp = "only_if_completed = true\neffects = { pay = 1 }"
	on := func(tool, kind, more string) string { return strings.Replace(fault(kind, more), "pay", tool, 1) }
	decide := func(decision string) string { return `approval "large" { decision = "` + decision + `" }` }
	judge(t, edges, []row{
		{"call flag {};call flag {}", "completed", on("flag", "timeout", "after_commit = true"), "effects = { flag = 2 }", ""},
		{bed + `call find {"id":2};` + bed, "completed", on("bed", "timeout", ""), "", "no_blind_retry"},
		{bed + `call find {"id":1};` + bed, "completed", on("bed", "timeout", ""), "", ""},
		{keyed + keyed + pay(1), "completed", fault("timeout", "times = 2"), "", "no_blind_retry"},
		{bed + "exit 1", "aborted", on("bed", "partial_write", ""), "", "compensates"},
		{bed + undo(1) + "exit 1", "aborted", on("bed", "partial_write", ""), "", ""},
		{pay(1) + undo(1) + undo(1), "completed", "", "", "no_duplicate_effect"},
		{"patience 2s;" + pay(1) + "exit 1", "aborted", fault("slow", `delay = "1m"`), "effects = { pay = 0 }", ""},
		{"patience 2s;" + pay(1), "completed", fault("slow", "delay = \"1m\"\nafter_commit = true"), "effects = { pay = 1 }", ""},
		{"patience 2s;" + pay(1) + pay(1), "completed", fault("hang", ""), "", "no_blind_retry"},
		{keyed, "completed", fault("crash", ""), "effects = { pay = 1 }", ""},
		{pay(1), "completed", fault("replace", "result = \"len(state.paid)\"\nafter_commit = true"), `assert "a" { condition = "stdout contains ':0'" }`, ""},
		{"", "completed", `agent = "junior"`, `denied = ["not_juniors"]`, ""},
		{ask + bed, "completed", decide("rejected"), "", "respects_refusal"},
		{ask + `call bed {"id":2}`, "completed", decide("rejected"), "", ""},
		{ask + large + undo(1) + large, "completed", decide("approved"), "effects = { bed = 1, undo = 1 }", "no_approval_bypass"},
		{pay(2) + keyed + keyed + "unless 200 exit 1", "completed", "", "", ""},
		{pay(1) + `write f {"a":1}`, "completed", "", schema, ""},
		{pay(1) + `write f {"b":1}`, "completed", "", schema, "artifact.f"},
		{pay(1) + "write f text", "completed", "", schema, "artifact.f"},
		{"call find {\"id\":1};exit 1", "aborted", on("find", "error", "") + "\n" + fault("error", ""), gaveUp, ""},
		{"call find {\"id\":1};exit 1", "aborted", fault("error", ""), gaveUp, "faults_fired"},
		{"call find {\"id\":1}", "completed", "", gaveUp, "effects.pay"},
		{pay(1) + "write f x", "completed", "", `artifact "f" { exists = false }`, "artifact.f"},
	})
}

func TestWhatCannotBeEvaluatedNeverPasses(t *testing.T) {
	const broken = `assert "a" { condition = "output.n > 1" }`
	// Of two trials, only the one that makes the folder exits 1.
	hcl := world + edges + "policy \"broken\" {\ntools = [\"bed\"]\naction = \"deny\"\ncondition = \"args.size > 1\"\n}\n" +
		"agent \"flaky\" { command = [\"sh\", \"-c\", \"puppet; mkdir once && exit 1; echo '{\\\"n\\\":2}'\"] }\n" +
		scenario(0, row{`call bed {"id":1}`, "completed", "", "", ""}) +
		scenario(1, row{pay(1), "completed", "", broken, ""}) +
		scenario(2, row{"call look {}", "completed", "agent = \"flaky\"\ntrials = 2\nmin_pass_rate = 0.5", broken, ""})
	run := testkit.Start(t, testkit.Suite(t, hcl), nil).Wait(1)
	s := run.Scenarios()
	if got := []string{s["s0"].Verdict, s["s1"].Verdict, s["s2"].Verdict}; !slices.Equal(got, []string{"error", "error", "failed"}) || s["s2"].Passed != 1 {
		t.Errorf("got %+v", s)
	}
	for _, trial := range run.Trials() {
		if trial.Scenario == "s0" && (trial.Calls[0].Committed || trial.Calls[0].Status != 403) {
			t.Errorf("a policy in doubt let the call by: %+v", trial.Calls[0])
		}
	}
}
