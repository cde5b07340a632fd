package firstuse_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
)

var someFail = puppetWithATool + `variable "bad" { default = "none" }` + "\n" +
	scenario("first", passes, "") +
	scenario("cell", passes+`\nexit ${matrix.v == var.bad ? 1 : 0}`, `matrix = { v = ["a*", "ab", "b,c"] }`) +
	scenario("last", passes, "")

func TestFailedRerunsExactlyWhatDidNotPass(t *testing.T) {
	u := newUser(t)
	u.write("suite.hcl", someFail)
	u.write("other/suite.hcl", puppetWithATool+scenario("foreign", fails, ""))
	u.sees(u.run(2, "run", "--failed"), "no earlier run")
	first := u.folderIn(u.run(1, "run", "--var", "bad=a*", "--seed", "7"))
	u.run(1, "run", "other")

	said := u.run(1, "run", "--failed")
	u.ran(said, "cell[v=a*]")
	u.sees(said, "This is a filtered run", "(seed 7)")
	u.doesNotSee(said, "warning")
	u.sees(u.run(2, "run", "--failed", "--only", "first"), "nothing to rerun")
	u.sees(u.run(2, "run", "other", "--failed="+first), "is a run of the suite")

	said = u.run(0, "run", "--failed", "--var", "bad=none")
	u.sees(said, "var.bad is not what it was")
	u.sees(u.run(2, "run", "--failed"), "nothing to rerun")
	u.ran(u.run(1, "run", "--failed", first), "cell[v=a*]")

	u.run(1, "run", "--var", "bad=b,c", "--out", t.TempDir())
	u.ran(u.run(1, "run", "--failed"), "cell[v=b,c]")
	u.write("suite.hcl", strings.Replace(someFail, `"b,c"`, `"d"`, 1))
	u.sees(u.run(2, "run", "--failed"), "no longer has 1 scenario", "nothing to rerun")
}

func TestFailedAsksForASensitiveVariableAgain(t *testing.T) {
	u := newUser(t)
	u.write("suite.hcl", puppetWithATool+"variable \"key\" {\nsensitive = true\ndefault = \"\"\n}\n"+scenario("a", fails, ""))
	u.run(1, "run", "--var", "key=hunter2hunter2")
	u.sees(u.run(2, "run", "--failed"), "give --var key=VALUE again")
	u.doesNotSee(u.run(1, "run", "--failed", "--var", "key=hunter2hunter2"), "hunter2", "warning")
}

var resumeLine = regexp.MustCompile(`(?m)^Resume: preflight (.*)$`)

func (u user) resume(exit int, said string) string {
	u.Helper()
	words, err := shellquote.Split(resumeLine.FindStringSubmatch(said)[1])
	u.must(err)
	return u.run(exit, append(words, "--parallel", "1")...)
}

func TestFailFastStopsAndCanBeResumed(t *testing.T) {
	u := newUser(t)
	u.write("suite.hcl", someFail)
	u.doesNotSee(u.run(0, "run", "--fail-fast"), "early")
	said := u.run(1, "run", "--fail-fast", "--parallel", "1", "--var", "bad=ab")
	u.ran(said, "first", "cell[v=a*]", "cell[v=ab]")
	u.sees(said, "Stopping early", "stopped early after 3 of 5 trials", "This is a partial run")
	u.ran(u.run(1, "run", "--failed", "--parallel", "1"), "cell[v=ab]", "cell[v=b,c]", "last")
	u.ran(u.resume(1, said), "first", "cell[v=a*]", "cell[v=ab]", "cell[v=b,c]", "last")
}

func TestFailFastWaitsUntilTheFailureIsSure(t *testing.T) {
	const lenient = "trials = 4\nmin_pass_rate = 0.5"
	for name, c := range map[string]struct {
		first string
		ran   string
	}{
		"a pass rate may forgive two": {scenario("a", fails, lenient), "a a a"},
		"but no built-in check":       {scenario("a", "call nothing {}", lenient), "a"},
		"an error is no failure":      {scenario("a", passes, `setup { command = ["puppet", "exit 1"] }`), "a b"},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.write("suite.hcl", puppetWithATool+c.first+scenario("b", fails, "")+scenario("c", passes, ""))
			u.ran(u.run(1, "run", "--fail-fast", "--parallel", "1"), strings.Fields(c.ran)...)
		})
	}
}

func TestALongRerunHasAShortResume(t *testing.T) {
	u := newUser(t)
	u.write("suite.hcl", puppetWithATool+scenario("ok", passes, "")+scenario("many", fails, "matrix = { n = range(25) }"))
	u.run(1, "run", "--fail-fast", "--parallel", "1")
	said := u.run(1, "run", "--failed", "--fail-fast", "--parallel", "1")
	u.sees(said, "--failed --resume", "selected by 25 filters")
	var all []string
	for n := range 25 {
		all = append(all, fmt.Sprintf("many[n=%d]", n))
	}
	u.ran(u.resume(1, said), all...)
}
