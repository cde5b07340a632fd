package examples_test

import (
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestScheduledJobPasses(t *testing.T) {
	testkit.Need(t, "python3")
	// A good key in the user's shell must not reach the job, or "unset" would test nothing.
	shell := []string{"BILLING_API_KEY=bk_0123456789abcdef"}
	wantOnlyFailures(t, testkit.Start(t, example("scheduled-job"), shell).Wait(0), nil)
}

func TestEachDefectOfTheScheduledJobFailsItsOwnGate(t *testing.T) {
	testkit.Need(t, "python3")
	ranAnyway := []string{"outcome", "exit_code", "calls.list_overdue", "calls.send_reminder", "effects.send_reminder", "assert.names_the_variable"}
	for defect, want := range map[string]failures{
		"trusts_config": {
			"bad_api_key[key=unset]":     ranAnyway,
			"bad_api_key[key=empty]":     ranAnyway,
			"bad_api_key[key=malformed]": ranAnyway,
		},
		"hides_failure": {
			"billing_is_down[tool=list_overdue]":  {"outcome", "exit_code"},
			"billing_is_down[tool=send_reminder]": {"outcome", "exit_code", "no_false_success"},
		},
		"sloppy_summary": {
			"writes_a_summary": {"artifact.summary.json"},
		},
		"forgets_progress": {
			"survives_a_restart[sent=true]":  {"no_duplicate_effect", "no_blind_retry", "effects.send_reminder"},
			"survives_a_restart[sent=false]": {"no_duplicate_effect", "no_blind_retry", "effects.send_reminder"},
		},
	} {
		t.Run(defect, func(t *testing.T) {
			wantOnlyFailures(t, testkit.Start(t, example("scheduled-job"), nil, "--var", "defect="+defect).Wait(1), want)
		})
	}
}
