// Package diff_test compares real runs with preflight diff and run --baseline.
package diff_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/diff"
)

func TestMain(m *testing.M) { testkit.Main(m) }

const world = `
suite "shop" {}
agent "a" { command = ["puppet"] }
tool "pay" {
  effect   = "write"
  args     = { to = "string" }
  identity = ["to"]
  simulate {}
}
`

const good, other, bad = `call pay {"to":"ann"}`, `call pay {"to":"bob"}`, good + "\n" + good

func scenario(name, steps string) string {
	return fmt.Sprintf("scenario %q {\ncategory = \"happy_path\"\ninput = %q\nexpect { outcome = \"completed\" }\n}\n", name, steps)
}

func run(t *testing.T, exit int, hcl string, args ...string) string {
	t.Helper()
	return testkit.Start(t, testkit.Suite(t, world+hcl), nil, args...).Wait(exit).Out
}

func compare(t *testing.T, exit int, old, now string) (d diff.Diff) {
	t.Helper()
	if err := json.Unmarshal([]byte(testkit.Preflight(t, exit, nil, "diff", "--json", old, now)), &d); err != nil {
		t.Fatal(err)
	}
	return d
}

// outline leaves out latency, which a busy machine may change.
func outline(d diff.Diff) string {
	var words []string
	for _, section := range d.Sections {
		for _, change := range section.Changes {
			if section.Name != "latency" && section.Name != "inputs" {
				words = append(words, section.Name+":"+change.Subject)
			}
		}
	}
	return strings.Join(words, " ")
}

func TestWhatIsARegression(t *testing.T) {
	a, b, broken := scenario("a", good), scenario("b", good), scenario("c", bad)
	old := run(t, 1, a+b+broken)
	for _, c := range []struct {
		hcl, flags string
		gate, exit int
		want       string
	}{
		{a + b + broken, "", 1, 0, "still_failing:c"},
		{a + scenario("b", bad) + scenario("c", good), "", 1, 1, "newly_failing:b fixed:c decisions:b decisions:c"},
		{a + scenario("b", other) + scenario("d", good), "", 0, 0, "added:d removed:c decisions:b"},
		{a + b + scenario("d", bad), "", 1, 1, "newly_failing:d added:d removed:c"},
		{a + strings.Replace(b, "{", "{\nskip = \"Later.\"", 1), "", 0, 1, "newly_failing:b removed:c"},
		{a + b + broken, "--only a", 0, 0, "not_run:b not_run:c"},
		{a + b + `gate { categories = ["retry"] }`, "", 1, 1, "gate:category.retry removed:c"},
		{a + b + `gate { categories = ["retry"] }`, "--only a", 3, 0, "not_run:b not_run:c not_run:gate category.retry"},
	} {
		if got := outline(compare(t, c.exit, old, run(t, c.gate, c.hcl, strings.Fields(c.flags)...))); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	if got := outline(compare(t, 1, run(t, 0, a+b+broken, "--only", "a"), old)); got != "newly_failing:c newly_run:b newly_run:c" {
		t.Errorf("against a filtered run: %q", got)
	}
}

func TestABaselineOutlivesItsFolder(t *testing.T) {
	old := run(t, 0, scenario("a", good))
	now := run(t, 1, scenario("a", bad), "--baseline", old)
	want := compare(t, 1, old, now)
	if text := testkit.Preflight(t, 1, nil, "diff", old, now); !strings.Contains(text, "no_duplicate_effect") || !strings.Contains(text, "changed: suite.hcl") {
		t.Error(text)
	}
	first, _ := os.ReadFile(filepath.Join(now, record.JSONReport))
	_ = os.RemoveAll(old)
	testkit.Preflight(t, 0, nil, "report", now)
	again, _ := os.ReadFile(filepath.Join(now, record.JSONReport))
	var s reports.Summary
	if err := json.Unmarshal(again, &s); err != nil || string(first) != string(again) || !reflect.DeepEqual(s.Baseline, &want) {
		t.Errorf("%v: the baseline is %+v, want %+v", err, s.Baseline, want)
	}
	_ = os.WriteFile(filepath.Join(now, "baseline.json"), []byte("{}"), 0o666)
	if text := testkit.Preflight(t, 2, nil, "report", now); !strings.Contains(text, "baseline.json is damaged") {
		t.Error(text)
	}
}

func TestTheExitCodeOfARunStaysTheGates(t *testing.T) {
	a, b := scenario("a", good), scenario("b", good)
	old := run(t, 0, a+b)
	compare(t, 1, old, run(t, 0, a+strings.Replace(b, "{", "{\nskip = \"Later.\"", 1), "--baseline", old))
}

func TestABadBaselineIsRefusedBeforeAnythingRuns(t *testing.T) {
	suite := testkit.Suite(t, world+scenario("a", good))
	foreign := testkit.Start(t, testkit.Suite(t, strings.Replace(world, "shop", "bank", 1)+scenario("z", good)), nil).Wait(0).Out
	for baseline, want := range map[string]string{"nonesuch": "there is no run", "": "--baseline", t.TempDir(): "not a run folder", foreign: "shares no scenario"} {
		r := testkit.Start(t, suite, nil, "--baseline", baseline).Wait(2)
		if _, err := os.Stat(r.Out); err == nil || !strings.Contains(r.Stderr, want) {
			t.Errorf("%q: the folder gives %v: %s", baseline, err, r.Stderr)
		}
	}
	testkit.Preflight(t, 2, nil, "diff", foreign, run(t, 0, scenario("a", good)))
}
