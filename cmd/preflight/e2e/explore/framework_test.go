//go:build integration

package explore_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestIntegrationImportReadsPydanticAIsOwnTrace(t *testing.T) {
	python := filepath.Join(testkit.Root(), "examples", "frameworks", ".venv", "bin", "python")
	// The prompt doubles as the puppet's script, so the scenario runs only if the prompt was imported too.
	emit := exec.Command(python, "testdata/traced_agent.py", strings.NewReplacer(`\"`, `"`, `\n`, "\n").Replace(steps))
	emit.Env = append(emit.Environ(), "PYDANTIC_AI_NO_VERSION_CHECK=1")
	trace, err := emit.Output()
	if err != nil {
		t.Fatalf("%v; run this test with make integration", err)
	}
	suite := testkit.Suite(t, desk)
	preflight(t, 0, "import", file(t, "t.json", string(trace)), "--suite", suite, "--write", filepath.Join(suite, "incident.hcl"))
	wantDoubleRefund(t, suite)
}
