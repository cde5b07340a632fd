// Package historytest writes run folders for tests, with no agent and at any date.
package historytest

import (
	"bytes"
	"cmp"
	"crypto/sha1"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/preflight/preflight/engine/record"
)

// Epoch is when night 0 begins.
var Epoch = time.Date(2025, 1, 1, 2, 0, 0, 0, time.UTC)

// A Run describes a folder.
type Run struct {
	Night int
	// Scenarios gives each id a letter a trial: p passed, f failed, e error, b blocked, and - for one that never finished.
	Scenarios map[string]string
	Commit    string
	// Cost and MS are those of a trial. A cost of 0 is written as unknown.
	Cost, MS float64
	// Edit changes the manifest before it is written.
	Edit func(*record.Manifest)
}

// Write puts the run in a folder under dir, and returns that folder.
func Write(t testing.TB, dir string, run Run) string {
	t.Helper()
	started := Epoch.AddDate(0, 0, run.Night)
	m := record.Manifest{
		Format: record.Format, RunID: started.Format("20060102-150405"), Started: started, Suite: "refunds", SuiteDigest: "s", VariablesDigest: "v",
		Provenance: record.Provenance{Agents: []record.Agent{{Name: "clerk", Commit: run.Commit}}},
	}
	var trials bytes.Buffer
	verdicts := map[rune]record.Verdict{'p': record.Passed, 'f': record.Failed, 'e': record.Error, 'b': record.Blocked}
	for n, id := range slices.Sorted(maps.Keys(run.Scenarios)) {
		letters := run.Scenarios[id]
		m.Scenarios = append(m.Scenarios, record.Scenario{ID: id, Name: id, Category: "retry", Agent: "clerk", Expected: []string{"completed"}, Trials: len(letters), MinPassRate: 1})
		for i, letter := range letters {
			if letter == '-' {
				continue
			}
			trial := record.Trial{
				Scenario: id, Index: i + 1, Started: started.Add(time.Duration(n) * time.Second), DurationMS: cmp.Or(run.MS, 100) * (1 + float64(n%10*(n%10))/100),
				Processes: []record.Process{{Agent: "clerk", Turn: 1, Attempt: 1}}, Result: record.Result{Verdict: verdicts[letter], Outcome: "completed"},
			}
			for call, tool := range []string{"get_order", "issue_refund", "send_email"} {
				trial.Calls = append(trial.Calls, record.Call{Number: call + 1, Tool: tool, Agent: "clerk", Args: map[string]any{"order": "o-17"}, Answer: record.Answer{Status: 200}})
			}
			if run.Cost > 0 {
				trial.Usage = &record.Usage{Calls: 1, Cost: &run.Cost}
			}
			if letter == 'f' {
				trial.Findings = []record.Finding{{Check: "no_duplicate_effect", Kind: record.BuiltIn, Status: record.Violated, Message: "issue_refund committed twice for order o-17: calls 2 and 3"}}
			}
			must(t, json.NewEncoder(&trials).Encode(trial))
		}
	}
	if run.Edit != nil {
		run.Edit(&m)
	}
	manifest, err := json.Marshal(m)
	must(t, err)
	folder := filepath.Join(dir, m.RunID)
	must(t, os.MkdirAll(folder, 0o777))
	must(t, os.WriteFile(filepath.Join(folder, record.ManifestFile), manifest, 0o666))
	must(t, os.WriteFile(filepath.Join(folder, record.TrialsFile), trials.Bytes(), 0o666))
	return folder
}

// Scheduled marks a run as one of that schedule.
func Scheduled(name string) func(*record.Manifest) {
	return func(m *record.Manifest) {
		m.Schedule, m.RunID = &record.Schedule{Name: name, Due: m.Started}, m.RunID+"-"+name
	}
}

// Nights writes a nightly schedule's runs of one trial a scenario. In every 40 scenarios two break for good
// near the end, three are flaky, and one was broken for a while. One night is cut off, and three have no cost.
func Nights(t testing.TB, dir string, nights, scenarios int) {
	t.Helper()
	names := []string{"refund_times_out", "email_bounces", "rate_limited", "large_refund", "stale_order", "token_expires", "partial_write", "hands_off"}
	random := rand.New(rand.NewPCG(1, 2))
	for night := range nights {
		run := Run{
			Night: night, Scenarios: map[string]string{}, Commit: fmt.Sprintf("%x", sha1.Sum([]byte{byte(night)})), Edit: Scheduled("nightly"),
			Cost: 0.011 + random.Float64()/1000, MS: 1400 + 200*random.Float64() + 500*float64(night)/float64(nights),
		}
		left := nights - night
		if left <= 9 {
			run.Cost *= 1.5
		} else if night >= nights/2 && night < nights/2+3 {
			run.Cost = 0
		}
		for i := range scenarios {
			letter := "p"
			switch kind := i % 40; {
			case left == 14 && i%3 == 0:
				letter = "-"
			case kind == 0 && left <= 2, kind == 9 && left <= 9, kind == 3 && left > 20 && left < 26:
				letter = "f"
			case (kind == 2 || kind == 12 || kind == 21) && left > 1 && random.IntN(4+kind/4) == 0:
				letter = "f"
			case kind == 5 && left == 6:
				letter = "e"
			}
			run.Scenarios[fmt.Sprintf("%s[order=%d]", names[i%len(names)], i/len(names))] = letter
		}
		Write(t, dir, run)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
