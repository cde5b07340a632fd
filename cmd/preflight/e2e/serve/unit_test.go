//go:build integration && linux

package serve_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestIntegrationSystemdUnit(t *testing.T) {
	analyze := testkit.Need(t, "systemd-analyze")
	text, err := os.ReadFile(filepath.Join(testkit.Root(), "examples", "nightly", "preflight.service"))
	if err != nil {
		t.Fatal(err)
	}
	// It wants the program to be there.
	unit := filepath.Join(t.TempDir(), "preflight.service")
	if err := os.WriteFile(unit, []byte(strings.ReplaceAll(string(text), "/usr/local/bin/preflight", testkit.Need(t, "preflight"))), 0o644); err != nil {
		t.Fatal(err)
	}
	// An unknown setting is only a warning.
	if output, err := exec.Command(analyze, "verify", unit).CombinedOutput(); err != nil || strings.Contains(string(output), "preflight.service") {
		t.Errorf("%v\n%s", err, output)
	}
}
