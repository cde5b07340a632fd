// Package nightly_test runs a suite as CI does: in shards, and with a digest.
package nightly_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const world = `
suite "shop" {}
variable "note" { default = "" }
agent "a" { command = ["puppet"] }
tool "pay" {
  effect   = "write"
  args     = { to = "string" }
  identity = ["to"]
  simulate {}
}
`

const good, twice = `call pay {"to":"ann"}`, good + "\n" + good

func scenario(name, steps string, more ...string) string {
	return fmt.Sprintf("scenario %q {\ncategory = \"happy_path\"\ninput = %q\n%s\nexpect { outcome = \"completed\" }\n}\n", name, steps, strings.Join(more, "\n"))
}

// shards runs one shard for each exit code, and returns their folders.
func shards(t *testing.T, suite string, exits []int, args ...string) (dirs []string) {
	t.Helper()
	for i, exit := range exits {
		dirs = append(dirs, testkit.Start(t, suite, nil, append([]string{"--shard", fmt.Sprintf("%d/%d", i+1, len(exits))}, args...)...).Wait(exit).Out)
	}
	return dirs
}

func merge(t *testing.T, exit int, args ...string) (out, printed string) {
	t.Helper()
	out = filepath.Join(t.TempDir(), "whole")
	return out, testkit.Preflight(t, exit, nil, slices.Concat([]string{"merge", "--out", out}, args)...)
}

func TestMergedShardsAreTheWholeRun(t *testing.T) {
	t.Parallel()
	suite := testkit.Suite(t, world+scenario("bad", twice)+scenario("many", good, "trials = 9")+scenario("one", good)+scenario("off", good, `skip = "later"`))
	dirs := shards(t, suite, []int{1, 0, 0})
	for _, dir := range dirs {
		if many := testkit.Finished(t, dir).Scenarios()["many"]; many.Trials != 3 || many.Passed != 3 {
			t.Errorf("%s has %+v, want a third of the trials", dir, many)
		}
	}
	testkit.Contains(t, testkit.Preflight(t, 0, nil, "show", dirs[0], "many"), "many")
	out, printed := merge(t, 1, dirs[2], dirs[0], dirs[1])
	testkit.Contains(t, printed, "pay committed twice")
	if got, want := testkit.Finished(t, out).Scenarios(), testkit.Start(t, suite, nil).Wait(1).Scenarios(); !reflect.DeepEqual(got, want) {
		t.Errorf("merged %+v, want %+v", got, want)
	}
	report, _ := os.ReadFile(filepath.Join(out, "report.json"))
	testkit.Contains(t, string(report), `"complete": true`)
	testkit.Contains(t, testkit.Preflight(t, 2, nil, "run", suite, "--resume", out), "merged from shards")
}

func TestTheGateIsJudgedOnTheWholeAlone(t *testing.T) {
	t.Parallel()
	scenarios := scenario("a", good) + strings.Replace(scenario("b", good), "happy_path", "retry", 1)
	for categories, exit := range map[string]int{`"happy_path", "retry"`: 0, `"handoff"`: 1} {
		dirs := shards(t, testkit.Suite(t, world+scenarios+"gate { categories = ["+categories+"] }"), []int{0, 0, 0}) // the third has nothing to run
		report, _ := os.ReadFile(filepath.Join(dirs[0], "report.json"))
		testkit.Contains(t, string(report), `"complete": false`, `"shard": "1/3"`, "The gate is judged when")
		merge(t, exit, dirs...)
	}
}

func TestAPassRateIsNotCutUp(t *testing.T) {
	t.Parallel()
	dirs := shards(t, testkit.Suite(t, world+scenario("a", good+"\nexit 1", "trials = 4", "min_pass_rate = 0.5")), []int{1, 0})
	if trials := testkit.Finished(t, dirs[0]).Trials(); len(trials) != 4 {
		t.Errorf("the first shard has %d trials, want all 4", len(trials))
	}
}

func TestMergeRefusesWhatIsNotOneRun(t *testing.T) {
	t.Parallel()
	text := world + scenario("a", good) + scenario("b", good)
	suite := testkit.Suite(t, text)
	dirs := shards(t, suite, []int{0, 0})
	second := func(suite string, args ...string) string {
		return testkit.Start(t, suite, nil, append([]string{"--shard", "2/2"}, args...)...).Wait(0).Out
	}
	for want, args := range map[string][]string{
		"missing: 2":         {dirs[0]},
		"given twice":        {dirs[0], dirs[1], second(suite)},
		"different versions": {dirs[0], second(testkit.Suite(t, text+"# edited"))},
		"variables differ":   {dirs[0], second(suite, "--var", "note=x")},
		"seeds are 1 and 7":  {dirs[0], second(suite, "--seed", "7")},
		"selections":         {dirs[0], second(suite, "--trials", "2")},
		"the other of 3":     {dirs[0], second(suite, "--shard", "2/3")},
		"is not a shard":     {dirs[0], testkit.Start(t, suite, nil).Wait(0).Out},
		"there is no run":    {dirs[0], dirs[1] + "-gone"},
		"name the folder":    nil,
	} {
		out, printed := merge(t, 2, args...)
		testkit.Contains(t, printed, want)
		if _, err := os.Stat(out); err == nil {
			t.Errorf("%s: the refused merge left a folder", want)
		}
	}
	merge(t, 0, dirs[0], second(testkit.Suite(t, text))) // another checkout of the same suite
	for _, shard := range []string{"0/2", "3/2", "1", "a/b", "1/0"} {
		testkit.Contains(t, testkit.Preflight(t, 2, nil, "run", suite, "--shard", shard), "write I/N")
	}
}

func TestAnUnfinishedShardNeverPassesUntilResumed(t *testing.T) {
	t.Parallel()
	suite := testkit.Suite(t, world+scenario("a", good, "trials = 4"))
	dirs := shards(t, suite, []int{0, 0})
	path := filepath.Join(dirs[1], "trials.jsonl")
	lines, _ := os.ReadFile(path)
	if err := os.WriteFile(path, lines[:len(lines)-10], 0o666); err != nil {
		t.Fatal(err)
	}
	merge(t, 3, dirs...)
	testkit.Contains(t, testkit.Preflight(t, 2, nil, "run", suite, "--resume", dirs[1], "--shard", "1/2"), "the shard is not")
	testkit.Start(t, suite, nil, "--resume", dirs[1]).Wait(0)
	merge(t, 0, dirs...)
}
