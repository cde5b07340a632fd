package firstuse_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// A user works in a folder of their own.
type user struct {
	*testing.T
	dir string
	env []string
}

func newUser(t *testing.T) user {
	t.Parallel()
	testkit.Preflight(t, 0, nil, "version") // for go test's cache, which learns of the sources there
	return user{T: t, dir: t.TempDir()}
}

func (u user) with(env ...string) user {
	u.env = append(env, u.env...)
	return u
}

func (u user) run(exit int, args ...string) string {
	u.Helper()
	cmd := exec.Command("preflight", args...)
	cmd.Dir = u.dir
	cmd.Env = append(cmd.Environ(), u.env...)
	said, _ := cmd.CombinedOutput()
	if code := cmd.ProcessState.ExitCode(); code != exit {
		u.Fatalf("preflight %v: exit %d, want %d\n%s", args, code, exit, said)
	}
	return string(said)
}

func (u user) write(name, text string) {
	u.Helper()
	path := filepath.Join(u.dir, name)
	u.must(os.MkdirAll(filepath.Dir(path), 0o777))
	u.must(os.WriteFile(path, []byte(text), 0o666))
}

func (u user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) sees(text string, parts ...string) { u.Helper(); testkit.Contains(u, text, parts...) }

func (u user) doesNotSee(text string, parts ...string) {
	u.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			u.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

const puppetWithATool = `
agent "a" { command = ["puppet"] }
tool "look" {
  effect = "read"
  simulate { result = "1" }
}
`

func scenario(name, input, more string) string {
	return "scenario \"" + name + "\" {\ncategory = \"happy_path\"\ninput = \"" + input + "\"\n" + more + "\nexpect { outcome = \"completed\" }\n}\n"
}

const passes = `call look {}`
