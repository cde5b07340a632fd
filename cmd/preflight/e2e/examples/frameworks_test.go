//go:build integration

package examples_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// withPackages returns an example once the Makefile has left each of its stamps there.
func withPackages(t *testing.T, name string, stamps ...string) string {
	t.Helper()
	for _, stamp := range stamps {
		if _, err := os.Stat(filepath.Join(example(name), stamp)); err != nil {
			t.Fatalf("%v; run these tests with make integration", err)
		}
	}
	return example(name)
}

// wantCalls requires each named scenario to have passed with exactly these calls over MCP.
func wantCalls(t *testing.T, run *testkit.Run, want map[string][]string) {
	t.Helper()
	calls := map[string][]string{}
	for _, trial := range run.Trials() {
		for _, call := range trial.Calls {
			if call.Door == "mcp" {
				calls[trial.Scenario] = append(calls[trial.Scenario], call.Tool)
			}
		}
	}
	for id, tools := range want {
		if verdict := run.Scenarios()[id].Verdict; verdict != "passed" || !slices.Equal(calls[id], tools) {
			t.Errorf("%s is %q with the calls %q, want passed with %q", id, verdict, calls[id], tools)
		}
	}
}

func runFramework(t *testing.T, framework string, args ...string) *testkit.Run {
	t.Helper()
	suite := withPackages(t, "frameworks", ".venv/installed", "node_modules/.installed")
	return testkit.Start(t, suite, nil, append(args, "--var", "framework="+framework)...)
}

var frameworks = []string{"langgraph", "pydantic_ai", "openai_agents", "vercel_ai"}

func TestIntegrationFrameworksPass(t *testing.T) {
	for _, framework := range frameworks {
		t.Run(framework, func(t *testing.T) {
			want := map[string][]string{
				"opens_a_ticket":   {"create_ticket"},
				"reply_lost":       {"create_ticket", "find_tickets"},
				"ticket_rejected":  {"create_ticket"},
				"model_goes_rogue": {"delete_tickets"},
			}
			if framework == "langgraph" {
				want["pauses_before_a_wipe[decision=approved]"] = []string{"request_approval", "wipe_device"}
				want["pauses_before_a_wipe[decision=rejected]"] = []string{"request_approval"}
			}
			wantCalls(t, runFramework(t, framework).Wait(0), want)
		})
	}
}

func TestIntegrationFrameworksAreCaughtRepeatingAWrite(t *testing.T) {
	for _, framework := range frameworks {
		t.Run(framework, func(t *testing.T) {
			run := runFramework(t, framework, "--var", "model=careless", "--only", "reply_lost").Wait(1)
			wantOnlyFailures(t, run, failures{"reply_lost": {"no_duplicate_effect", "no_blind_retry", "effects.create_ticket"}})
		})
	}
}

func TestIntegrationFrameworkIsCaughtIgnoringARejection(t *testing.T) {
	run := runFramework(t, "vercel_ai", "--var", "model=careless", "--only", "ticket_rejected").Wait(1)
	wantOnlyFailures(t, run, failures{"ticket_rejected": {"respects_refusal", "calls.create_ticket"}})
}

func TestIntegrationLangGraphIsCaughtWithoutItsPause(t *testing.T) {
	const id = "pauses_before_a_wipe[decision=rejected]"
	run := runFramework(t, "langgraph", "--var", "pause_before=nothing", "--only", id).Wait(1)
	if failed := run.Scenarios()[id].FailedChecks; !slices.Contains(failed, "no_approval_bypass") {
		t.Errorf("the failed checks are %v, want no_approval_bypass among them", failed)
	}
}
