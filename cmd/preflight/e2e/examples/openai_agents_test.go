//go:build integration

package examples_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// installed returns an example whose packages the Makefile has installed.
func installed(t *testing.T, name string) string {
	t.Helper()
	if _, err := os.Stat(filepath.Join(example(name), ".venv", "installed")); err != nil {
		t.Fatalf("%v; run these tests with make integration", err)
	}
	return example(name)
}

func TestIntegrationOpenAIAgentPasses(t *testing.T) {
	run := testkit.Start(t, installed(t, "openai-agents"), nil).Wait(0)
	wantOnlyFailures(t, run, nil)

	calls := map[string][]string{}
	for _, trial := range run.Trials() {
		for _, call := range trial.Calls {
			calls[trial.Scenario] = append(calls[trial.Scenario], call.Door+" "+call.Tool)
		}
	}
	for id, want := range map[string][]string{
		"opens_a_ticket": {"mcp create_ticket"},
		"reply_lost":     {"mcp create_ticket", "mcp find_tickets"},
	} {
		if !slices.Equal(calls[id], want) {
			t.Errorf("%s made the calls %q, want %q", id, calls[id], want)
		}
	}
}

func TestIntegrationOpenAIAgentIsCaughtRepeatingAWrite(t *testing.T) {
	run := testkit.Start(t, installed(t, "openai-agents"), nil, "--var", "model=careless").Wait(1)
	wantOnlyFailures(t, run, failures{"reply_lost": {"no_duplicate_effect", "no_blind_retry", "effects.create_ticket"}})
}
