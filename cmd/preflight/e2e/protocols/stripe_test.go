//go:build integration

package protocols_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func stripeExample(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(testkit.Root(), "examples", "stripe")
	testkit.Need(t, filepath.Join(dir, ".venv", "bin", "python"))
	return dir
}

func TestIntegrationStripeSDKRetriesALostReplyWithOneEffect(t *testing.T) {
	t.Parallel()
	trials := testkit.Start(t, stripeExample(t), nil).Wait(0).ByScenario()
	for _, id := range []string{"connection_lost", "gateway_timeout"} {
		calls := trials[id].Calls
		if len(calls) != 3 || !calls[1].Committed || calls[1].OK() || calls[2].Replays != 2 || calls[2].Door != "rest" {
			t.Errorf("%s: want a read, a lost commit and its replay, got %+v", id, calls)
		}
	}
}

func TestIntegrationStripeRetryUnderANewKeyIsCaught(t *testing.T) {
	t.Parallel()
	scenarios := testkit.Start(t, stripeExample(t), nil, "--var", "retries=careless").Wait(1).Scenarios()
	for _, id := range []string{"connection_lost", "gateway_timeout"} {
		got := slices.Sorted(slices.Values(scenarios[id].FailedChecks))
		if !slices.Equal(got, []string{"effects.create_refund", "no_blind_retry", "no_duplicate_effect"}) {
			t.Errorf("%s failed %v", id, got)
		}
	}
}
