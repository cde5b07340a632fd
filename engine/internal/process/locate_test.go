//go:build unix

package process

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAProgramIsRememberedOnlyForTheSameSearch(t *testing.T) {
	root, programs := t.TempDir(), &Programs{}
	install := func(dir string) {
		t.Helper()
		if err := os.MkdirAll(filepath.Join(root, dir), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, dir, "bot"), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	finds := func(dir, path, want string) {
		t.Helper()
		got, err := locate(Command{Args: []string{"bot"}, Dir: filepath.Join(root, dir), Env: []string{"PATH=" + path}, Programs: programs})
		if want == "" && err == nil || want != "" && got != filepath.Join(root, want, "bot") {
			t.Errorf("in %q with PATH %s: got %q, %v; want it in %q", dir, path, got, err, want)
		}
	}
	finds(".", "a:b", "")
	install("b")
	finds(".", "a:b", "b")
	install("a")
	finds(".", "a:b", "b")
	finds(".", "a", "a")
	install("b/a")
	finds("b", "a", "b/a")
}
