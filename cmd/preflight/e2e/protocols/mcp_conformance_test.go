//go:build integration

package protocols_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestIntegrationMCPConformance(t *testing.T) {
	t.Parallel()
	suite := filepath.Join(testkit.Root(), "cmd", "preflight", "e2e", "protocols", "testdata", "conformance")
	if _, err := os.Stat(filepath.Join(suite, "node_modules", ".installed")); err != nil {
		t.Fatalf("%v; run this test with make integration", err)
	}
	fixture := filepath.Join(t.TempDir(), "fixture")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", fixture, "./mcpfixture").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	run := testkit.Start(t, suite, nil, "--var", "fixture="+fixture).Wait(0)
	if got := len(run.Trials()); got != 17 {
		t.Errorf("%d scenarios ran, and docs/agents.md says 17", got)
	}
}
