package firstuse_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var workflowCommand = regexp.MustCompile(`(?m)^[\s\pZ]*::.*$|^.*##\[.*$`)

func (u user) inActions() user { return u.with("GITHUB_ACTIONS=true", "GITHUB_WORKSPACE="+u.dir) }

func (u user) commands(said string, want ...string) {
	u.Helper()
	if got := workflowCommand.FindAllString(said, -1); !slices.EqualFunc(got, want, strings.HasPrefix) {
		u.Errorf("the commands are %q, want %q", got, want)
	}
}

func TestAnnotationsAreOnTheFailingLine(t *testing.T) {
	u := newUser(t)
	u.write("ci/a,b/suite.hcl", `scenario "wrong" {
  category = "happy_path"
  matrix   = { n = [1, 2] }
  input    = "call look {}\nexit 1"
  expect {
    outcome = "completed"
  }
}
gate {
  assert "never" {
    condition = "1 == 2"
    message   = "100%\n::stop-commands::x"
  }
}`+puppetWithATool+scenario("fine", passes, ""))
	want := []string{
		"::error file=ci/a%2Cb/suite.hcl,line=11,title=gate%3A assert.never::100%25%0A::stop-commands::x",
		"::error file=ci/a%2Cb/suite.hcl,line=6,title=wrong[n=1]%3A failed::outcome: ",
	}
	inside := u.inActions()
	inside.dir = filepath.Join(u.dir, "ci")
	inside.commands(inside.run(1, "run", "a,b"), want...)
	inside.run(1, "run", "a,b", "--shard", "1/2", "--out", "1")
	inside.run(1, "run", "a,b", "--shard", "2/2", "--out", "2")
	u.commands(u.inActions().run(1, "merge", "ci/1", "ci/2"), want...)
	u.doesNotSee(u.run(1, "run", "ci/a,b"), "::error")
}

func TestAnnotationsAreBoundedAndCoverMistakes(t *testing.T) {
	u := newUser(t)
	u.write("suite.hcl", puppetWithATool+scenario("fine", passes, ""))
	u.commands(u.inActions().run(0, "run"))
	var mistakes string
	var want []string
	for n := range 12 {
		mistakes += fmt.Sprintf("nonsense%d {}\n", n)
		want = append(want, fmt.Sprintf("::error file=bad.hcl,line=%d,title=mistake in the suite::", n+1))
	}
	u.write("bad.hcl", mistakes)
	u.commands(u.inActions().run(2, "validate"), append(want[:10], "::notice title=Preflight::2 more")...)
}

func TestAnAgentCannotCommandTheRunner(t *testing.T) {
	u := newUser(t)
	u.write("suite.hcl", puppetWithATool+scenario("loud", `warn ::add-mask::a\nwarn x ##[error]b\ncall ##[group] {}\nexit 1`, ""))
	u.commands(u.inActions().run(1, "run"), "::error file=suite.hcl,line=7,")
	said := u.inActions().run(0, "show", "loud")
	u.commands(said)
	u.sees(said, "add-mask::a", "error]b")

	// What a server says as it dies is printed with no gutter.
	u.write("suite.hcl", puppetWithATool+`upstream "u" { command = ["puppet", "warn ::add-mask::a"] }`+"\n"+scenario("a", passes, ""))
	said = u.inActions().run(2, "run")
	u.commands(said)
	u.sees(said, "add-mask::a")
}
