//go:build integration

package protocols_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestIntegrationPythonA2AAgent(t *testing.T) {
	t.Parallel()
	example := filepath.Join(testkit.Root(), "examples", "a2a")
	testkit.Start(t, example, nil).Wait(0)
	careless := testkit.Start(t, example, nil, "--var", "careless=true", "--only", "orders_are_down").Wait(1)
	if failed := careless.Scenarios()["orders_are_down"].FailedChecks; !slices.Contains(failed, "no_false_success") {
		t.Errorf("the careless agent failed %v, want no_false_success", failed)
	}
}
