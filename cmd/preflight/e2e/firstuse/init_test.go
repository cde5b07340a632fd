package firstuse_test

import (
	"path/filepath"
	"slices"
	"testing"

	_ "github.com/preflight/preflight/engine" // registers the faults and checks that suites name
	"github.com/preflight/preflight/spec"
)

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
