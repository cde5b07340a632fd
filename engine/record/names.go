package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

const lockFile = ".lock"

// reportFiles are drawn from the evidence, and can be again.
var reportFiles = []string{"report.json", "report.html", "report.md", "junit.xml"}

// ownFiles are all that Preflight may write in a run's folder, or would take for the run's.
var ownFiles = slices.Concat(reportFiles, []string{
	trialsFile, parkedFile, liveFile, explorationFile, ApprovalsFile, SignOffFile, BaselineFile, SuiteDir, "attestation.json", "review.jsonl", "digest.json",
})

func (f *Folder) has(name string) bool {
	_, err := os.Lstat(filepath.Join(f.Dir, name))
	return err == nil
}

// checkVacant refuses a folder that holds no run, but something that a run would overwrite.
func (f *Folder) checkVacant() error {
	if i := slices.IndexFunc(ownFiles, f.has); i >= 0 && !f.has(manifestFile) {
		return fmt.Errorf("%s already holds %s, which a run would overwrite; choose another --out, or move that away", f.Dir, ownFiles[i])
	}
	return nil
}

// dropReports keeps the reports on part of a run from standing for more of it, should the runner be killed.
func (f *Folder) dropReports() error {
	for _, name := range reportFiles {
		if err := os.Remove(filepath.Join(f.Dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot write to %s: %w", f.Dir, err)
		}
	}
	return nil
}

// NoRoom reports whether an error comes of a full disk, a quota or a limit on the size of files.
func NoRoom(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}
