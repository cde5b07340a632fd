//go:build integration && unix

// Package install_test gets Preflight in each way that the docs give, and uses it with its sources gone.
package install_test

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func run(t *testing.T, dir string, words ...string) string {
	t.Helper()
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %v\n%s", words, err, output)
	}
	return string(output)
}

// clone copies the checkout, less what is hidden or was built there.
func clone(t *testing.T) string {
	to, from := t.TempDir(), os.DirFS(testkit.Root())
	testkit.Must(t, fs.WalkDir(from, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules" || path == "bin" || path == "dist"):
			return fs.SkipDir
		case entry.IsDir():
			return os.Mkdir(filepath.Join(to, path), 0o777)
		}
		data, err := fs.ReadFile(from, path)
		if err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(to, path), data, 0o666)
	}))
	return to
}

// firstUse returns the report.json of the starter suite, run in an empty folder.
func firstUse(t *testing.T, program string) string {
	t.Setenv("PATH", filepath.Dir(program)+string(os.PathListSeparator)+os.Getenv("PATH"))
	dir := t.TempDir()
	run(t, dir, program, "init")
	run(t, dir, program, "run", "--out", "out")
	page, err := os.ReadFile(filepath.Join(dir, "out", "report.html"))
	testkit.Must(t, err)
	testkit.Contains(t, string(page), "<style")
	report, err := os.ReadFile(filepath.Join(dir, "out", "report.json"))
	testkit.Must(t, err)
	return string(report)
}

func TestIntegrationGoInstallNeedsNoCloneAfterwards(t *testing.T) {
	source, bin := clone(t), t.TempDir()
	t.Setenv("GOBIN", bin)
	t.Setenv("CGO_ENABLED", "0") // with -trimpath, this reuses what make build compiled
	run(t, source, "go", "install", "-trimpath", "./cmd/preflight")
	testkit.Must(t, os.RemoveAll(source))
	testkit.Contains(t, firstUse(t, filepath.Join(bin, "preflight")), `"verdict": "passed"`)
}

func TestIntegrationAnArchiveHoldsAStaticStampedBinary(t *testing.T) {
	const version = "v9.8.7"
	dist, name := t.TempDir(), fmt.Sprintf("preflight_%s_%s_%s", version, runtime.GOOS, runtime.GOARCH)
	run(t, testkit.Root(), testkit.Need(t, "bash"), ".ci/dist", dist, version, runtime.GOOS+"/"+runtime.GOARCH)
	archive, err := os.ReadFile(filepath.Join(dist, name+".tar.gz"))
	testkit.Must(t, err)
	if sums, _ := os.ReadFile(filepath.Join(dist, "checksums.txt")); string(sums) != fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(archive), name) {
		t.Errorf("the checksums are %q", sums)
	}
	run(t, dist, testkit.Need(t, "tar"), "-xzf", name+".tar.gz")
	program := filepath.Join(dist, name, "preflight")
	testkit.Contains(t, firstUse(t, program), `"verdict": "passed"`, version)
	if runtime.GOOS == "linux" {
		binary, err := elf.Open(program)
		testkit.Must(t, err)
		defer binary.Close()
		if binary.Section(".interp") != nil {
			t.Error("the binary is not static")
		}
	}
}
