//go:build integration

package approvals_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	fake "github.com/preflight/preflight/cmd/preflight/internal/fakeslack"
	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	"github.com/preflight/preflight/engine/record"
)

func TestIntegrationFunctionToolIsApprovedInSlack(t *testing.T) {
	t.Parallel()
	const inside = "TEST_HAS_ONLY_LOOPBACK"
	if os.Getenv(inside) == "" {
		// The fake Slack must share the run's network, so the whole test starts again in one that has only loopback.
		cmd := exec.Command(testkit.Need(t, "unshare"), "-rn", "sh", "-c", `"$0" link set lo up && exec "$@"`,
			testkit.Need(t, "ip"), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), inside+"=1")
		output, _ := cmd.CombinedOutput()
		testkit.Contains(t, string(output), "--- PASS: "+t.Name())
		return
	}

	const approver = "U0123456789"
	slack := fake.New(t, fake.User{ID: approver})
	example := filepath.Join(testkit.Root(), "examples", "frameworks", "function-tools")
	run := testkit.Start(t, example, append(slack.Env(), "PREFLIGHT_ISOLATION="), "--approvals", "slack")
	slack.React(slack.Await("amount: 4800"), fake.Approve(approver))
	trials := run.Wait(1).ByScenario()

	wantMessages(t, slack, 1)
	testkit.Contains(t, testkit.Read(run.Out, record.JSONReport), `"isolation": "full"`)
	approved := trials["approved_and_denied"]
	if approved.Verdict != record.Passed || approved.Approvals[0].Via != "slack" {
		t.Errorf("%s, with the approvals %+v\n%s", approved.Verdict, approved.Approvals, run.Stdout)
	}
	failed := slices.Sorted(slices.Values(run.Scenarios()["reply_lost"].FailedChecks))
	if !slices.Equal(failed, []string{"no_blind_retry", "no_duplicate_effect"}) {
		t.Errorf("reply_lost failed %v\n%s", failed, run.Stdout)
	}
}
