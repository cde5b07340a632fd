package firstuse_test

import (
	"path/filepath"
	"strings"
	"testing"
)

var someFail = puppetWithATool + `variable "bad" { default = "none" }` + "\n" +
	scenario("first", passes, "") +
	scenario("cell", passes+`\nexit ${matrix.v == var.bad ? 1 : 0}`, `matrix = { v = ["a*", "ab", "b,c"] }`) +
	scenario("last", passes, "")

func TestVersion(t *testing.T) {
	u := newUser(t)
	if said := u.run(0, "version"); said != u.run(0, "--version") || !strings.HasPrefix(said, "preflight ") {
		t.Error(said)
	}
}

func TestCompletions(t *testing.T) {
	u := newUser(t)
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		if script := u.run(0, "completion", shell); !strings.Contains(script, "__complete") || script != u.inActions().run(0, "completion", shell) {
			t.Errorf("the script for %s is damaged", shell)
		}
	}
	u.run(2, "completion", "csh")
	u.write("s/suite.hcl", someFail+scenario("tagged", passes, `tags = ["smoke"]`))
	id := filepath.Base(u.folderIn(u.run(0, "run", "s")))
	for typed, want := range map[string]string{
		"run s --only ":             "cell first last tagged",
		"explore s --only cell[v=a": "cell[v=a*] cell[v=ab]",
		"list s --tag ":             "smoke",
		"run s --var ":              "bad=",
		"run --category p":          "happy_path failure retry permission handoff plan_invalidation",
		"run --approvals ":          "auto scripted slack terminal",
		"review --mode ":            "socket http reactions",
		"run nowhere --only ":       "",
		"run --baseline ":           id,
		"diff " + id + " ":          id,
		"show fi":                   "first",
		"show " + id + " l":         "last",
	} {
		offered, _, _ := strings.Cut(u.run(0, strings.Split("__complete "+typed, " ")...), ":")
		if got := strings.Join(strings.Fields(offered), " "); got != want {
			t.Errorf("after %q it offers %q, want %q", typed, got, want)
		}
	}
}
