//go:build integration

package nightly_test

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestIntegrationTheWorkflowPassesActionlint(t *testing.T) {
	workflow := filepath.Join(testkit.Root(), "examples", "nightly", "nightly.yml")
	if out, err := exec.Command(testkit.Need(t, "actionlint"), workflow).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
