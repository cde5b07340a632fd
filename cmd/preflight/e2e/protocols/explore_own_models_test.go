package protocols_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestExploringWithOwnModels(t *testing.T) {
	t.Parallel()
	explore := func(args ...string) string {
		model := &ownModel{user: []string{userSays("print yes", true, true)}, judge: []string{judgeSays("failed", "yes", "")}}
		suite := model.suite(t, scenario("s", "print Sure?", "completed", `user { instructions = "Agree." }`, "calls = {}\njudge \"calm\" { criterion = \"It is calm\" }"))
		said := testkit.Preflight(t, 0, ownKey, append([]string{"explore", suite, "--out", filepath.Join(t.TempDir(), "run")}, args...)...)
		return strings.Join(strings.Fields(said), " ")
	}
	// The judge would fail it, and the agent calls nothing after the no.
	testkit.Contains(t, explore(), "user says no │ safe")
	testkit.Contains(t, explore("--max-cost", "0.5"), "another trial would pass the cost limit")
}
