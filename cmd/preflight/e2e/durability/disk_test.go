//go:build linux

package durability_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

// disk mounts a small file system, or skips the test where that is not allowed.
func disk(t *testing.T, options string) string {
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, options); err != nil {
		t.Skip("cannot mount a tmpfs: ", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	return dir
}

func enlarge(t *testing.T, dir string) {
	testkit.Must(t, syscall.Mount("tmpfs", dir, "tmpfs", syscall.MS_REMOUNT, "size=50m,nr_inodes=10000"))
}

// fill takes all the room that is left.
func fill(t *testing.T, dir string) {
	if os.WriteFile(filepath.Join(dir, "ballast"), make([]byte, 8<<20), 0o666) == nil {
		t.Fatal("the disk is not full")
	}
}

var talkative = shell + scenario("s", "yes | head -c 2000", "trials = 40")

func TestAFullDiskStopsTheRunAndItResumes(t *testing.T) {
	t.Parallel()
	suite, dir := testkit.Suite(t, talkative), disk(t, "size=64k")
	run := testkit.Start(t, suite, nil, "--out", filepath.Join(dir, "run")).Wait(3)
	testkit.Contains(t, run.Stderr, "cannot record a trial", "no space left", "--resume "+run.Out)
	kept := testkit.Read(run.Out, "trials.jsonl")
	if !strings.HasSuffix(kept, "\n") || strings.Contains(run.Stdout, "PASSED") {
		t.Errorf("it left a torn line, or passed:\n%s", run.Stdout)
	}
	testkit.Start(t, suite, nil, "--resume", run.Out).Wait(3)
	enlarge(t, dir)
	wantEachOnce(t, testkit.Start(t, suite, nil, "--resume", run.Out).Wait(0), 40)
	if !strings.HasPrefix(testkit.Read(run.Out, "trials.jsonl"), kept) {
		t.Error("the trials from before were changed")
	}
}

func TestADiskThatIsFullFromTheStartRunsNothing(t *testing.T) {
	t.Parallel()
	suite, dir := testkit.Suite(t, shell+scenario("s", "touch ran", "")), disk(t, "size=64k")
	fill(t, dir)
	testkit.Contains(t, testkit.Start(t, suite, nil, "--out", dir).Wait(2).Stderr, "run.json", "no space left")
	if exists(suite, "ran") {
		t.Error("a trial ran")
	}
	enlarge(t, dir)
	wantEachOnce(t, testkit.Start(t, suite, nil, "--out", dir).Wait(0), 1)
}

func TestNoRoomForTheTrialsFolderIsNoFaultOfTheAgents(t *testing.T) {
	t.Parallel()
	for name, cramped := range map[string]func(*testing.T) string{
		"missing":      func(t *testing.T) string { return filepath.Join(t.TempDir(), "missing") },
		"out of names": func(t *testing.T) string { return disk(t, "nr_inodes=3") },
		"out of room":  func(t *testing.T) string { dir := disk(t, "size=64k"); fill(t, dir); return dir },
		"too small":    func(t *testing.T) string { return disk(t, "size=8k") },
	} {
		t.Run(name, func(t *testing.T) {
			suite, temp := testkit.Suite(t, shell+scenario("s", "echo x > $TMPDIR/x", "trials = 3\nfiles = \"files\"")), cramped(t)
			testkit.Must(t, os.Mkdir(filepath.Join(suite, "files"), 0o777))
			testkit.Must(t, os.WriteFile(filepath.Join(suite, "files", "f"), make([]byte, map[string]int{"too small": 20_000}[name]), 0o666))
			run := testkit.Start(t, suite, []string{"TMPDIR=" + temp}).Wait(3)
			testkit.Contains(t, run.Stderr, temp, "set TMPDIR")
			if trials := run.Trials(); len(trials) != 0 {
				t.Errorf("a trial was blamed: %+v", trials[0].Result)
			}
			wantEachOnce(t, testkit.Start(t, suite, nil, "--resume", run.Out).Wait(0), 3)
		})
	}
}

func TestAnAgentThatFillsItsOwnFolderStillFails(t *testing.T) {
	t.Parallel()
	testkit.Start(t, testkit.Suite(t, shell+scenario("s", "yes > $TMPDIR/x", "")), []string{"TMPDIR=" + disk(t, "size=1m")}).Wait(1)
}

func TestAnUnwritableFolderIsRefused(t *testing.T) {
	t.Parallel()
	suite := testkit.Suite(t, shell+scenario("s", "echo >> ran", ""))
	testkit.Contains(t, testkit.Start(t, suite, nil, "--out", filepath.Join(suite, "suite.hcl", "run")).Wait(2).Stderr, "not a directory", "--out")

	// Root is stopped by no permission, but by a read-only file system.
	dir := t.TempDir()
	seal := func() {
		for _, folder := range []string{dir, filepath.Join(dir, "run")} {
			testkit.Must(t, os.Chmod(folder, 0o555))
			t.Cleanup(func() { _ = os.Chmod(folder, 0o777) })
		}
	}
	if os.Geteuid() == 0 {
		dir = disk(t, "size=5m")
		seal = func() {
			testkit.Must(t, syscall.Mount("tmpfs", dir, "tmpfs", syscall.MS_REMOUNT|syscall.MS_RDONLY, ""))
		}
	}
	out := testkit.Start(t, suite, nil, "--out", filepath.Join(dir, "run")).Wait(0).Out
	before := contents(t, dir)
	seal()
	for _, args := range [][]string{{"--out", dir}, {"--out", filepath.Join(dir, "new")}, {"--resume", out}} {
		testkit.Contains(t, testkit.Start(t, suite, nil, args...).Wait(2).Stderr, "cannot", args[1])
	}
	if !maps.Equal(before, contents(t, dir)) || testkit.Read(suite, "ran") != "\n" {
		t.Error("something ran or was written")
	}
}
