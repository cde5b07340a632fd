//go:build linux

package durability_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// The fixture was written by a Preflight of format 1. Never make it again: a later format gets one of its own beside it.
const fixture = "testdata/format1/run"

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

// The script runs/format_one tries the other commands on the folder.
func TestAFormatOneReportLosesNoField(t *testing.T) {
	t.Parallel()
	run := t.TempDir()
	testkit.Must(t, os.CopyFS(run, os.DirFS(fixture)))
	testkit.Preflight(t, 0, nil, "report", run)
	var old, now any
	testkit.Must(t, json.Unmarshal([]byte(testkit.Read(fixture, "report.json")), &old))
	testkit.Must(t, json.Unmarshal([]byte(testkit.Read(run, "report.json")), &now))
	if place := lost("report", old, now); place != "" {
		t.Errorf("%s is not as it was in:\n%s", place, testkit.Read(run, "report.json"))
	}
}
