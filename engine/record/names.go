package record

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// The names of what a run's folder holds.
const (
	ManifestFile    = "run.json"
	TrialsFile      = "trials.jsonl"
	ParkedFile      = "parked.jsonl"
	ApprovalsFile   = "approvals.jsonl"
	BaselineFile    = "baseline.json"
	GateFile        = "gate.json"
	ExplorationFile = "exploration.json"
	SuiteDir        = "suite"
	LiveFile        = "live.jsonl"
	DamagedFile     = "damaged.txt" // lines that a resume took out of the logs
	mergingFile     = ".merging"
	lockFile        = ".lock"
	draftSuffix     = ".tmp"

	JSONReport     = "report.json"
	HTMLReport     = "report.html"
	MarkdownReport = "report.md"
	JUnitReport    = "junit.xml"

	// ReviewFile is a review's approvals. It is apart from the run's own, which are evidence.
	ReviewFile      = "review.jsonl"
	SignOffFile     = "signoff.json"
	AttestationFile = "attestation.json"
	// ReceiptFile says what became of the run's digest in Slack.
	ReceiptFile = "digest.json"
)

// reportFiles are drawn from the evidence, and can be again.
var reportFiles = []string{JSONReport, HTMLReport, MarkdownReport, JUnitReport}

// ownFiles are all that Preflight may write in a run's folder, or would take for the run's.
var ownFiles = slices.Concat(reportFiles, []string{
	TrialsFile, ParkedFile, LiveFile, ExplorationFile, ApprovalsFile, SignOffFile, BaselineFile, GateFile, SuiteDir, AttestationFile, ReviewFile, ReceiptFile,
	DamagedFile, mergingFile,
})

func (f *Folder) has(name string) bool {
	_, err := os.Lstat(filepath.Join(f.Dir, name))
	return err == nil
}

// RunFiles tells the files of runs from other files, and remembers which folders hold a run.
type RunFiles map[string]bool

// Has reports whether Preflight wrote the file for a run. Its name is a path from root, with slashes.
func (runs RunFiles) Has(root, name string) bool {
	dir := root
	for part := range strings.SplitSeq(name, "/") {
		switch own := strings.TrimSuffix(part, draftSuffix); {
		case own == lockFile || own == ManifestFile || own == BaselineFile:
			// These come first, and another shard may be starting right now.
			if (&Folder{Dir: dir}).has(lockFile) || runs.holdsRun(dir) {
				return true
			}
		case slices.Contains(ownFiles, own) && runs.holdsRun(dir):
			return true
		}
		dir = filepath.Join(dir, part)
	}
	return false
}

func (runs RunFiles) holdsRun(dir string) bool {
	if _, known := runs[dir]; !known {
		folder, err := Open(dir)
		runs[dir] = err == nil && folder.Manifest.RunID != ""
	}
	return runs[dir]
}

// checkVacant refuses a folder that holds no run, but something that a run would overwrite.
func (f *Folder) checkVacant() error {
	if f.Manifest.Merged != nil && f.holdsUnfinishedMerge() {
		return nil
	}
	// A run that was killed before its manifest leaves its lock, and perhaps its baseline.
	inTheWay := func(name string) bool { return f.has(name) && (name != BaselineFile || !f.has(lockFile)) }
	if i := slices.IndexFunc(ownFiles, inTheWay); i >= 0 && !f.has(ManifestFile) {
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
