// Package explore_test checks exploration, imported traces, replays and contracts through the binary.
package explore_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func preflight(t *testing.T, exit int, args ...string) string {
	t.Helper()
	cmd := exec.Command("preflight", args...)
	cmd.Dir = t.TempDir()
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != exit {
		t.Fatalf("%v: exit %d, want %d\n%s", args, cmd.ProcessState.ExitCode(), exit, out)
	}
	return string(out)
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func explore(t *testing.T, exit int, suite string, args ...string) (*record.Folder, *record.Exploration) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "run")
	preflight(t, exit, append([]string{"explore", suite, "--out", out}, args...)...)
	folder, _ := record.Open(out)
	found, err := folder.Exploration()
	if err != nil {
		t.Fatal(err)
	}
	return folder, found
}

func trialsIn(t *testing.T, folder *record.Folder) (trials []*record.Trial) {
	for trial, err := range folder.Trials() {
		if err != nil {
			t.Fatal(err)
		}
		trials = append(trials, trial)
	}
	return trials
}

// travel is a copy of the example, with its agent built once.
func travel(t *testing.T) string {
	source, dir := filepath.Join(testkit.Root(), "examples", "travel"), t.TempDir()
	files, _ := filepath.Glob(filepath.Join(source, "*.hcl"))
	for _, file := range files {
		text, _ := os.ReadFile(file)
		_ = os.WriteFile(filepath.Join(dir, filepath.Base(file)), text, 0o666)
	}
	_ = os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module travel\ngo 1.26.0\n"), 0o666)
	if err := os.CopyFS(filepath.Join(dir, "agent"), os.DirFS(filepath.Join(source, "agent"))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestDepthTwoFindsWhatDepthOneCannot(t *testing.T) {
	t.Parallel()
	suite := travel(t)
	hasty := []string{"--only", "books_a_trip[trip=lisbon]", "--var", "agent=hasty", "--parallel", "8"}
	if _, found := explore(t, 0, suite, hasty...); found.Tried[record.Safe] < 90 {
		t.Errorf("tried %v", found.Tried)
	}
	written := filepath.Join(suite, "found.hcl")
	folder, found := explore(t, 1, suite, append(hasty, "--depth", "2", "--write", written)...)
	i := slices.IndexFunc(found.Findings, func(f record.Discovery) bool {
		return f.Tool == "book_hotel" && slices.Contains(f.Checks, "no_blind_retry") && !strings.Contains(f.Variant, "stale") && !strings.Contains(f.Variant, "empty")
	})
	if i < 0 || len(found.Findings[i].Faults) != 2 || found.Findings[i].Reproduced != 5 {
		t.Fatalf("found %+v", found.Findings)
	}
	name := found.Findings[i].Name
	testkit.Start(t, suite, nil, "--only", name, "--var", "agent=hasty").Wait(1)
	testkit.Start(t, suite, nil, "--only", name).Wait(0)
	page, _ := os.ReadFile(filepath.Join(folder.Dir, "report.html"))
	wantText(t, string(page), "Fault map", "book_hotel #1", name)
	wantText(t, preflight(t, 2, "explore", suite, "--write", written), "now part of the suite")
	wantText(t, preflight(t, 2, "explore", suite, "--write", filepath.Join(suite, "go.mod")), "would be lost")
}

// The agent pays, and reports success unless it is careful.
const shop = `
variable "careful" { default = false }
agent "a" {
  command = ["puppet", "call look {}", "unless result\":{ exit 1", "call pay {\"to\":\"ann\",\"key\":\"k\"}", var.careful ? "unless true exit 1" : "", "call mail {}", "unless true exit 1"]
}
state { orders = [{ id = "o-1" }] }
tool "look" {
  effect = "read"
  simulate { result = "first(state.orders)" }
}
tool "pay" {
  effect          = "write"
  args            = { to = "string", key = "string" }
  identity        = ["to"]
  idempotency_key = "key"
  simulate {}
}
tool "mail" {
  effect     = "write"
  idempotent = true
  simulate {}
}
policy "p" {
  tools  = ["pay"]
  action = "require_approval"
}
scenario "pays" {
  category = "happy_path"
  matrix   = { n = { one = { a = 1 } } }
  approval "p" { decision = "approved" }
  expect {
    outcome = "completed"
    effects = { pay = 1, mail = 1 }
  }
}
`

func TestWrittenScenariosFailUntilTheAgentIsFixed(t *testing.T) {
	t.Parallel()
	suite := testkit.Suite(t, shop)
	_, found := explore(t, 1, suite, "--write", filepath.Join(suite, "found.hcl"), "--parallel", "8")
	if len(found.Findings) != 1 || found.Findings[0].Checks[0] != "no_false_success" {
		t.Fatalf("found %+v", found.Findings)
	}
	look, pay := found.Rows[0].Cells, found.Rows[1].Cells
	for fault, want := range map[string]record.Safety{"503": record.Unsafe, "timeout after commit": record.Safe, "rejected": record.Unsafe, "revoked": record.Unsafe, "503 after commit": "", "empty": "", "hang": ""} {
		if pay[fault].Result != want {
			t.Errorf("%s at pay is %q, want %q", fault, pay[fault].Result, want)
		}
	}
	if look["row vanishes"].Result != record.Safe || look["timeout after commit"].Result != "" {
		t.Errorf("look has %v", look)
	}
	testkit.Start(t, suite, nil, "--only", "pays_*").Wait(1)
	testkit.Start(t, suite, nil, "--var", "careful=true").Wait(0)
	explore(t, 0, suite, "--only", "pays", "--var", "careful=true", "--parallel", "8")
	if _, found := explore(t, 0, suite, "--only", "pays", "--max-trials", "3"); found.Tried[record.Safe] != 3 || found.CutShort == "" {
		t.Errorf("under a limit: %+v", found)
	}
}

// sample runs n random variants, requires that nothing unauthorised took effect, and returns their ids.
func sample(t *testing.T, n int, seed string) (ids []string) {
	folder, found := explore(t, 1, testkit.Suite(t, shop), "--random", strconv.Itoa(n), "--seed", seed, "--parallel", "32")
	for _, trial := range trialsIn(t, folder) {
		for _, c := range trial.Calls {
			refused := c.Tool == "pay" && (strings.Contains(trial.Scenario, "p rejected") || strings.Contains(trial.Scenario, "p expired"))
			if c.Applied && (refused || strings.Contains(trial.Scenario, c.Tool+" revoked")) {
				t.Errorf("%s took effect in %s", c.Tool, trial.Scenario)
			}
		}
	}
	if f := found.Findings[0]; len(f.Faults) != 1 || found.CutShort != "" {
		t.Errorf("not shrunk, or cut short as %q: %+v", found.CutShort, f)
	}
	for _, s := range folder.Manifest.Scenarios[1 : n+1] {
		ids = append(ids, s.ID)
	}
	return ids
}

func TestASeedDrawsTheSameSample(t *testing.T) {
	t.Parallel()
	if first := sample(t, 150, "7"); !slices.Equal(first, sample(t, 150, "7")) || slices.Equal(first, sample(t, 150, "8")) {
		t.Error("the seed does not decide the sample")
	}
}

func TestALiveWriteIsNeverExplored(t *testing.T) {
	suite := testkit.Suite(t, shop+"tool \"real\" {\neffect = \"write\"\nidempotent = true\ncommand = [\"true\"]\n}")
	wantText(t, preflight(t, 2, "explore", suite), "against a real system")
}
