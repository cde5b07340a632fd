package scripts_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/history/historytest"
)

func init() { commands["signoff"], commands["night"], commands["nights"] = signOff, night, nights }

// signoff RUN DECISION [override] records the reviewers' decision on the run as it now is.
func signOff(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: signoff RUN DECISION [override]")
	}
	folder := record.Folder{Dir: ts.MkAbs(args[0])}
	_, digest, err := folder.Evidence()
	ts.Check(err)
	data, err := json.Marshal(map[string]any{"digest": digest, "decision": args[1], "override": slices.Contains(args[2:], "override")})
	ts.Check(err)
	ts.Check(os.WriteFile(filepath.Join(folder.Dir, record.SignOffFile), data, 0o666))
}

// night DIR NIGHT SCENARIO LETTERS COST writes a past run of one scenario, as [historytest.Run] describes it.
func night(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 5 {
		ts.Fatalf("usage: night DIR NIGHT SCENARIO LETTERS COST")
	}
	historytest.Write(scriptTB{ts: ts}, ts.MkAbs(args[0]), historytest.Run{
		Night: number(ts, args[1]), Scenarios: map[string]string{unescape(ts, args[2]): args[3]}, Cost: float64(number(ts, args[4])),
	})
}

// nights DIR NIGHTS SCENARIOS writes the past runs of a schedule.
func nights(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 3 {
		ts.Fatalf("usage: nights DIR NIGHTS SCENARIOS")
	}
	historytest.Nights(scriptTB{ts: ts}, ts.MkAbs(args[0]), number(ts, args[1]), number(ts, args[2]))
}

func number(ts *testscript.TestScript, text string) int {
	n, err := strconv.Atoi(text)
	ts.Check(err)
	return n
}

// A scriptTB is as much of a test as historytest uses.
type scriptTB struct {
	testing.TB
	ts *testscript.TestScript
}

func (scriptTB) Helper()             {}
func (s scriptTB) Fatal(args ...any) { s.ts.Fatalf("%v", args) }
