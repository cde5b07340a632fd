package firstuse_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
	_ "github.com/preflight/preflight/engine" // registers the faults and checks that suites name
	"github.com/preflight/preflight/spec"
)

var nextCommand = regexp.MustCompile(`\nNext, .*:\n  preflight (.*)\n`)

func TestFollowingTheAdviceLeadsToFindings(t *testing.T) {
	testkit.Need(t, "python3")
	u := newUser(t)
	u.sees(u.run(0, "init"), "preflight run\n")
	u.doesNotSee(u.run(0, "validate"), "warning")
	u.run(0, "fmt", "--check")
	u.sees(u.run(0, "doctor"), "0 problems, 0 warnings")

	said := u.run(0, "run")
	u.sees(said, spec.Categories()...)
	u.sees(u.read(".preflight/.gitignore"), "*")
	said = u.run(1, strings.Fields(nextCommand.FindStringSubmatch(said)[1])...)
	u.sees(said, "FAILED reply_lost", "no_duplicate_effect", "6 of 7 scenarios passed")
	said = u.run(1, strings.Fields(nextCommand.FindStringSubmatch(said)[1])...)
	u.sees(said, "crash after commit at issue_refund", "1 FINDING")

	// The second bug is one that the suite misses, and the sound agent has none.
	u.run(0, "run", "--var", "bug=forgetful")
	u.run(0, "explore", "--only", "reply_lost")
}

func TestInitReplacesNothing(t *testing.T) {
	u := newUser(t)
	u.write("agent.py", "mine")
	u.sees(u.run(2, "init"), "agent.py already exists")
	if left, _ := os.ReadDir(u.dir); len(left) != 1 || u.read("agent.py") != "mine" {
		t.Errorf("init left %v", left)
	}
	u.write("old/world.hcl", "# mine")
	u.sees(u.run(2, "init", "old"), "already holds a suite (world.hcl)", "preflight run old")
	u.sees(u.run(2, "init", "old", "--", "puppet"), "already holds a suite")
	u.sees(u.run(2, "init", "python3", "agent.py"), "two dashes")
	u.sees(u.run(2, "init", "agent.py"), "two dashes")
	u.sees(u.run(2, "init", "--"), "after the dashes")
	u.sees(u.run(0, "init", "new one"), "preflight run 'new one'")
}

func TestInitSaysThatPythonIsMissing(t *testing.T) {
	u := newUser(t).with("PATH=" + t.TempDir())
	u.sees(u.run(0, "init"), "needs Python")
	u.sees(u.run(1, "doctor"), `cannot find the program "python3"`)
}

func TestInitKeepsACommandAsItIs(t *testing.T) {
	u := newUser(t)
	command := []string{"puppet", `print "a" 'b' \n`, "print ${x} $${y} %{ if }", "print \n]\n}", "--out", ""}
	u.run(0, append([]string{"init", "tests", "--"}, command...)...)
	suite, err := spec.Load(filepath.Join(u.dir, "tests"), spec.Options{})
	u.must(err)
	if a := suite.Agents["mine"]; !slices.Equal(a.Command, command) || a.Dir != ".." {
		t.Errorf("the command is %q, in %q", a.Command, a.Dir)
	}
	u.run(0, "fmt", "--check", "tests")
}

func TestOwnAgentPassesOnlyOnceConnected(t *testing.T) {
	u := newUser(t)
	u.run(0, "init", "idle", "--", "puppet 'print done'")
	u.sees(u.run(1, "run", "idle"), "never reached the gateway", "$(PREFLIGHT_MCP_URL)")
	u.run(0, "init", "connected", "--", "puppet", `call get_order {"order_id": "A-100"}`)
	u.doesNotSee(u.run(0, "run", "connected"), "never reached", "Next")
	u.sees(u.run(0, "init", "typo", "--", "no-such-agent"), "cannot find a program")
}

func TestHowToConnectIsSaidOnce(t *testing.T) {
	const never, died = "never reached the gateway", "failed or timed out first"
	for name, c := range map[string]struct {
		scenarios   string
		exit        int
		never, died int
	}{
		"idle":        {scenario("a", "print hi", "") + scenario("b", "print hi", "matrix = { n = [1, 2] }"), 1, 1, 0},
		"crashed":     {scenario("a", "exit 7", ""), 1, 1, 1},
		"timed out":   {scenario("a", "sleep 1h", `timeout = "50ms"`), 1, 1, 1},
		"idle once":   {scenario("a", "print hi", "") + scenario("b", passes, ""), 1, 0, 0},
		"only looked": {scenario("a", "tools", ""), 1, 0, 0},
		"just wrong":  {scenario("a", fails, ""), 1, 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.write("suite.hcl", puppetWithATool+c.scenarios)
			if said := u.run(c.exit, "run"); strings.Count(said, never) != c.never || strings.Count(said, died) != c.died {
				t.Error(said)
			}
		})
	}
}
