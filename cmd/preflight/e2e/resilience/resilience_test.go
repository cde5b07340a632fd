package resilience_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const world = `
agent "puppet" { command = ["puppet"] }
tool "get" {
  effect = "read"
  args   = { id = "number?" }
  simulate { result = "1" }
}
`

const (
	down = `fault "error" {;tool = "get";status = 503;times = "always";};`
	slow = `fault "slow" {;tool = "get";delay = "2s";times = "always";};`
)

// tries is a script that calls get, and again after each wait.
func tries(waits ...string) string {
	script := "call get {}"
	for _, wait := range waits {
		script += "\nsleep " + wait + "\ncall get {}"
	}
	return script
}

func scenario(name, script, setting, expect string) string {
	return strings.ReplaceAll(fmt.Sprintf("scenario %q {;category = \"retry\";input = %q;%s;expect {;%s;};};", name, script, setting, expect), ";", "\n")
}

func resilience(body string) string { return `outcome = "completed";resilience "g*" {;` + body + ";}" }

func TestExpectations(t *testing.T) {
	const three = "& call get {\"id\":1}\n& call get {\"id\":2}\n& call get {\"id\":3}\nwait"
	// A busy machine only lengthens a wait, so each case leaves room in that direction.
	cases := map[string]struct {
		script, setting, expect, verdict string
		checks                           []string
	}{
		"patient": {tries("200ms", "1500ms", "5s"), down,
			`max_retries = 3;give_up_within = "1m";backoff {;grows = true;factor = 1.2;cap = "30s";};circuit { opens_after = 4 }`, "passed", nil},
		"stubborn": {tries("2s", "2s", "1ms"), down,
			`max_retries = 2;give_up_within = "1s";backoff {;grows = true;factor = 2;cap = "1s";};circuit {;opens_after = 2;stays_open = "1m";}`, "failed",
			[]string{"max_retries", "backoff.grows", "backoff.factor", "backoff.cap", "circuit", "give_up_within"}},
		"untested": {tries(), "",
			`max_retries = 2;give_up_within = "1m";max_in_flight = 1;backoff {;grows = true;jitter = true;};circuit { opens_after = 2 }`, "error",
			[]string{"max_retries", "backoff.grows", "backoff.jitter", "circuit", "give_up_within", "max_in_flight"}},
		"jittered": {tries("1ms", "1500ms") + strings.ReplaceAll("\n"+tries("1500ms", "1ms"), "{}", `{"id":2}`), down, "backoff { jitter = true }", "passed", nil},
		"crowd":    {three, slow, "max_in_flight = 2", "failed", []string{"max_in_flight"}},
		"queue":    {tries("1ms"), slow, "max_in_flight = 1", "passed", nil},
	}
	suite := world
	for name, c := range cases {
		suite += scenario(name, c.script, c.setting, resilience(c.expect))
	}
	got := testkit.Start(t, testkit.Suite(t, suite), nil, "--parallel", "6").Wait(1).Scenarios()
	for name, c := range cases {
		var want []string
		for _, check := range c.checks {
			want = append(want, "resilience.g*."+check)
		}
		if s := got[name]; s.Verdict != c.verdict || !slices.Equal(slices.Sorted(slices.Values(s.FailedChecks)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s: %s %v, want %s %v", name, s.Verdict, s.FailedChecks, c.verdict, want)
		}
	}
}

func TestRepeatsBudget(t *testing.T) {
	const budget, completed = "budget { repeats = 2 };", `outcome = "completed"`
	suite := world +
		scenario("loops", tries("1ms", "1ms", "1m"), budget, `outcome = "over_budget";calls = { get = 3 }`) +
		scenario("at_the_limit", tries("1ms"), budget, completed) +
		scenario("other_arguments", tries("1ms")+"\ncall get {\"id\":2}", budget, completed) +
		scenario("other_answers", tries("1ms", "1ms", "1ms"), budget+`fault "error" {;tool = "get";times = 2;}`, completed)
	testkit.Start(t, testkit.Suite(t, suite), nil).Wait(0)
}

func TestMistakes(t *testing.T) {
	suite := world + scenario("a", "", "", resilience("")) + scenario("b", "", "", resilience("backoff { grows = false };circuit {}")) +
		scenario("c", "", "", `outcome = "completed";resilience "got" {;backoff { factor = 1 };}`)
	said := testkit.Start(t, testkit.Suite(t, suite), nil).Wait(2).Stderr
	for _, want := range []string{`"g*" expects nothing`, "backoff expects nothing", "has no opens_after", `"got" matches no tool`, "factor cannot be 1"} {
		if !strings.Contains(said, want) {
			t.Errorf("no %q in:\n%s", want, said)
		}
	}
}
