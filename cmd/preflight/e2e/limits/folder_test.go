//go:build unix

package limits_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const (
	shell   = "agent \"a\" { command = [\"sh\", \"-ec\", \"cd \\\"$PREFLIGHT_WORKDIR\\\"; $(PREFLIGHT_INPUT)\"] }\n"
	private = "kept-outside-the-trial"
)

// outside makes a folder that no artifact may reach. It is laid out as a trial's is.
func outside(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "work"), os.DirFS(save(t, files{"a": private}))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func untouched(t *testing.T, dir string, run *testkit.Run) {
	t.Helper()
	if text, err := os.ReadFile(filepath.Join(dir, "work", "a")); string(text) != private {
		t.Errorf("the file outside holds %q: %v", text, err)
	}
	if log, err := os.ReadFile(filepath.Join(run.Out, "trials.jsonl")); err != nil || strings.Contains(string(log)+run.Stdout, private) {
		t.Errorf("the file outside was read, or the record cannot be: %v", err)
	}
}

func TestAnArtifactsPathStaysInside(t *testing.T) {
	for _, path := range []string{filepath.Join(outside(t), "work", "a"), "../a", "b/../../a"} {
		suite := testkit.Suite(t, agent+scenario("s", "", fmt.Sprintf("artifact %q {}", path)))
		testkit.Contains(t, testkit.Preflight(t, 2, nil, "validate", suite), "outside the trial's folder")
	}
}

func TestAnArtifactIsARegularFileInside(t *testing.T) {
	out := outside(t)
	suite, want := shell, map[string]string{}
	for name, c := range map[string][3]string{
		"plain":         {"echo hi > a", "a", "passed"},
		"link_inside":   {"echo hi > b; ln -s b a", "a", "passed"},
		"largest":       {"dd if=/dev/zero of=a bs=1024 count=16384", "a", "passed"},
		"too_large":     {"dd if=/dev/zero of=a bs=1024 count=16384; echo >> a", "a", "failed limit of 16 MiB"},
		"link_to_file":  {"ln -s OUT/work/a a", "a", "failed cannot be read"},
		"link_upwards":  {"ln -s " + strings.Repeat("../", 30) + "OUT/work/a a", "a", "failed cannot be read"},
		"linked_folder": {"ln -s OUT/work b", "b/a", "failed cannot be read"},
		"work_replaced": {`rmdir "$PREFLIGHT_WORKDIR"; ln -s OUT/work "$PREFLIGHT_WORKDIR"`, "a", "failed cannot be read"},
		"root_replaced": {`root="${PREFLIGHT_WORKDIR%/work}"; mv "$root" OUT/moved; ln -s OUT "$root"`, "a", "failed "},
		"circle":        {"ln -s a a", "a", "failed cannot be read"},
		"fifo":          {"mkfifo a", "a", "failed not a regular file"},
		"link_to_fifo":  {"mkfifo b; ln -s b a", "a", "failed not a regular file"},
	} {
		script := strings.NewReplacer("OUT", out, "${", "$${").Replace(c[0])
		suite, want[name] = suite+scenario(name, fmt.Sprintf("input = %q", script), fmt.Sprintf("artifact %q {}", c[1])), c[2]
	}
	// With a secret, the folder is searched as well.
	untouched(t, out, verdicts(t, testkit.Suite(t, suite+`secret "S" { value = "not-in-any-file" }`), 1, want))
}

func TestLinksAmongAScenariosFilesStayInsideTheCopy(t *testing.T) {
	out, supplied := outside(t), save(t, files{"real": "hi"})
	for name, target := range map[string]string{"near": "real", "far": filepath.Join(out, "work", "a"), "folder": out, "circle": "."} {
		if err := os.Symlink(target, filepath.Join(supplied, name)); err != nil {
			t.Fatal(err)
		}
	}
	attrs := fmt.Sprintf("input = \"for f in near far folder/work/a; do echo changed > $f; done\"\nfiles = %q", supplied)
	suite := shell + scenario("near", attrs, `artifact "real" { condition = "text contains 'changed'" }`) +
		scenario("far", attrs, `artifact "far" { condition = "text contains 'changed'" }`) + scenario("folder", attrs, `artifact "folder/work/a" { condition = "text contains 'changed'" }`)
	untouched(t, out, verdicts(t, testkit.Suite(t, suite), 0, map[string]string{"near": "passed", "far": "passed", "folder": "passed"}))
	if text, _ := os.ReadFile(filepath.Join(supplied, "real")); string(text) != "hi" {
		t.Errorf("the supplied file holds %q", text)
	}
}
