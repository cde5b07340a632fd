//go:build integration

// Package conformance_test runs the official MCP conformance client as an agent.
package conformance_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }

func TestIntegrationMCPConformance(t *testing.T) {
	suite := filepath.Join(testkit.Root(), "cmd", "preflight", "e2e", "conformance", "testdata")
	if _, err := os.Stat(filepath.Join(suite, "node_modules", ".installed")); err != nil {
		t.Fatalf("%v; run this test with make integration", err)
	}
	fixture := filepath.Join(t.TempDir(), "fixture")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", fixture, filepath.Join(suite, "..", "fixture")).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	run := testkit.Start(t, suite, nil, "--var", "fixture="+fixture).Wait(0)
	if got := len(run.Trials()); got != 17 {
		t.Errorf("%d scenarios ran, and docs/frameworks.md lists 17", got)
	}
}
