package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/record"
)

const (
	ownDir  = ".preflight"
	runsDir = ownDir + "/runs"
	// elsewhereDir has a file for each run made with --out, which has the run's id as its name and holds its folder's path.
	elsewhereDir = ownDir + "/elsewhere"
)

// createRun begins a run in out, or else under runs, or else in the usual place. First is as for [record.Create].
func createRun(out, runs string, manifest record.Manifest, first ...func(*record.Folder) error) (*record.Writer, error) {
	writer, err := record.Create(folderOf(out, runs, manifest), manifest, first...)
	if err != nil {
		return nil, err
	}
	// Neither of these is worth a run: the working folder may be read-only, and --out the way round that.
	if dir, err := filepath.Abs(out); err == nil && out != "" && os.MkdirAll(elsewhereDir, 0o777) == nil {
		for id, earlier := range runsElsewhere() {
			if _, err := os.Stat(earlier); errors.Is(err, fs.ErrNotExist) || earlier == dir {
				_ = os.Remove(filepath.Join(elsewhereDir, id))
			}
		}
		_ = os.WriteFile(filepath.Join(elsewhereDir, manifest.RunID), []byte(dir), record.PrivateFile)
	}
	if _, err := os.Stat(ownDir); err == nil {
		_ = createFile(filepath.Join(ownDir, ".gitignore"), []byte("*\n"))
	}
	return writer, nil
}

// runsElsewhere returns, by id, the folders of the runs that were begun from here with --out.
func runsElsewhere() map[string]string {
	dirs := map[string]string{}
	pointers, _ := os.ReadDir(elsewhereDir)
	for _, pointer := range pointers {
		if dir, err := os.ReadFile(filepath.Join(elsewhereDir, pointer.Name())); err == nil && len(dir) > 0 {
			dirs[pointer.Name()] = string(dir)
		}
	}
	return dirs
}

func folderOf(out, runs string, manifest record.Manifest) string {
	return cmp.Or(out, filepath.Join(cmp.Or(runs, runsDir), manifest.RunID))
}

// fileOf returns the name of a suite that is one file, and is empty for a folder.
func fileOf(path string) string {
	if info, err := os.Stat(path); err == nil && !info.IsDir() || err != nil && strings.EqualFold(filepath.Ext(path), ".hcl") {
		return filepath.Base(path)
	}
	return ""
}

// findRun returns the folder of a run, which is named by that or by its id.
func findRun(name string) (string, error) {
	for _, dir := range []string{name, filepath.Join(runsDir, name)} {
		if info, err := os.Stat(dir); err == nil && info.IsDir() || errors.Is(err, fs.ErrPermission) {
			return dir, nil
		}
	}
	if dir, known := runsElsewhere()[name]; known {
		// The folder may have been given to another run since.
		if folder, err := record.Open(dir); err == nil && folder.Manifest.RunID == name {
			return dir, nil
		}
	}
	return "", fmt.Errorf("there is no run %q: it is neither a folder nor an id under %s", name, runsDir)
}

func openRun(name string) (*record.Folder, error) {
	dir, err := findRun(name)
	if err != nil {
		return nil, err
	}
	return record.Open(dir)
}

func newestRun() (*record.Folder, error) {
	dirs := knownRuns()
	if len(dirs) == 0 {
		return nil, fmt.Errorf("there is no run in %s, and none was begun from here with --out; start one with preflight run, or name its folder: preflight show RUN SCENARIO", runsDir)
	}
	return record.Open(dirs[0])
}

// knownRuns returns the folders of the runs that were begun from here, newest first.
func knownRuns() []string {
	dirs, _ := filepath.Glob(filepath.Join(runsDir, "*"))
	dirs = slices.AppendSeq(dirs, maps.Values(runsElsewhere()))
	began := map[string]time.Time{}
	for _, dir := range dirs {
		// A manifest is written as its run begins.
		if info, err := os.Stat(filepath.Join(dir, record.ManifestFile)); err == nil {
			began[dir] = info.ModTime()
		}
	}
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return began[dir].IsZero() })
	slices.SortFunc(dirs, func(a, b string) int { return cmp.Or(began[b].Compare(began[a]), strings.Compare(b, a)) })
	return dirs
}

// isOf reports whether a run was of the suite at path, wherever it was begun.
func isOf(run *record.Manifest, path string) bool {
	dir := path
	if fileOf(path) != "" {
		dir = filepath.Dir(path)
	}
	return sameDir(dir, run.Provenance.Dir) && fileOf(path) == fileOf(run.Path)
}
