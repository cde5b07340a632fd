//go:build linux

package durability_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// The fixture was written by a Preflight of format 1. Never make it again: a later format gets one of its own beside it.
const (
	formatOne = "testdata/format1"
	fixture   = formatOne + "/run"
)

// lost returns the place of something in the old JSON that the new does not have as it was. Additions are fine.
func lost(at string, old, now any) string {
	switch old := old.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name := range old {
			// The wording of what is for people may change.
			if place := lost(at+"."+name, old[name], fields[name]); place != "" && name != "reasons" && name != "caveats" {
				return place
			}
		}
	case []any:
		items, _ := now.([]any)
		if len(items) != len(old) {
			return at
		}
		for i := range old {
			if place := lost(at+"[]", old[i], items[i]); place != "" {
				return place
			}
		}
	default:
		if old != now {
			return at
		}
	}
	return ""
}

func TestAFormatOneFolderOpensWhole(t *testing.T) {
	t.Parallel()
	runs := t.TempDir()
	run, home := filepath.Join(runs, "run"), t.TempDir()
	testkit.Must(t, os.CopyFS(run, os.DirFS(fixture)))
	says := func(exit int, args []string, parts ...string) {
		t.Helper()
		testkit.Contains(t, testkit.Preflight(t, exit, nil, args...), parts...)
	}
	key := formatOne + "/public.pem"
	says(0, []string{"verify", run, "--key", key, "--require-signoff", "--allow-override"})
	says(1, []string{"verify", run, "--key", key, "--require-passed"}, "failed")

	says(0, []string{"report", run}, "failed")
	var old, now any
	testkit.Must(t, json.Unmarshal([]byte(testkit.Read(fixture, "report.json")), &old))
	testkit.Must(t, json.Unmarshal([]byte(testkit.Read(run, "report.json")), &now))
	if place := lost("report", old, now); place != "" {
		t.Errorf("%s is not as it was in:\n%s", place, testkit.Read(run, "report.json"))
	}
	for _, name := range []string{"report.html", "report.md", "junit.xml"} {
		testkit.Contains(t, testkit.Read(run, name), "refund_times_out", "no_duplicate_effect")
	}
	testkit.Contains(t, testkit.Read(run, "report.html"), "The retry is mended in the next release.")

	says(0, []string{"show", run, "refund_times_out"}, "no_blind_retry", "504")
	says(0, []string{"show", run, "large_refund"}, "large_refunds", "approved")
	says(0, []string{"history", "--runs", runs}, "refund_times_out")
	says(0, []string{"diff", run, run})

	says(1, []string{"replay", run, "refund_times_out", "--dir", home, "--trials", "2", "--out", t.TempDir()}, "Recorded: failed", "committed twice")
	says(0, []string{"replay", run, "large_refund", "--dir", home, "--trials", "2", "--out", t.TempDir()})
	today := t.TempDir()
	says(0, []string{"run", filepath.Join(run, "suite"), "--only", "looks_up_a_rate", "--replay", formatOne + "/cassettes", "--out", today})
	testkit.Contains(t, testkit.Read(today, "trials.jsonl"), `"replayed":true`, "1.25")
}
