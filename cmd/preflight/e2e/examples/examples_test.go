// Package examples_test runs every example through the built binary.
package examples_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func example(name string) string { return filepath.Join(testkit.Root(), "examples", name) }

// failures maps scenario ids to checks.
type failures map[string][]string

// wantFailures requires each named scenario to have failed exactly its checks.
func wantFailures(t *testing.T, run *testkit.Run, want failures) {
	t.Helper()
	scenarios := run.Scenarios()
	for id, checks := range want {
		got := scenarios[id]
		if got.Verdict != "failed" || !slices.Equal(slices.Sorted(slices.Values(got.FailedChecks)), slices.Sorted(slices.Values(checks))) {
			t.Errorf("%s is %q with %v, want failed with %v", id, got.Verdict, got.FailedChecks, checks)
		}
	}
}

// wantOnlyFailures also requires every other scenario to have passed.
func wantOnlyFailures(t *testing.T, run *testkit.Run, want failures) {
	t.Helper()
	wantFailures(t, run, want)
	for id, got := range run.Scenarios() {
		if want[id] == nil && got.Verdict != "passed" {
			t.Errorf("%s is %q with %v, want passed", id, got.Verdict, got.FailedChecks)
		}
	}
}
