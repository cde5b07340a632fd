package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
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
	// elsewhereDir has a file for each suite, which names the folder of its latest run with --out.
	elsewhereDir = ownDir + "/elsewhere"
)

// createRun begins a run in out, or else under runs, or else in the usual place.
func createRun(out, runs string, manifest record.Manifest) (*record.Writer, error) {
	writer, err := record.Create(folderOf(out, runs, manifest), manifest)
	if err != nil {
		return nil, err
	}
	// Neither of these is worth a run: the working folder may be read-only, and --out the way round that.
	if dir, err := filepath.Abs(out); err == nil && out != "" && manifest.Purpose == "" && os.MkdirAll(elsewhereDir, 0o777) == nil {
		suite := sha256.Sum256([]byte(manifest.Provenance.Dir + "\x00" + fileOf(manifest.Path)))
		_ = os.WriteFile(filepath.Join(elsewhereDir, fmt.Sprintf("%x", suite[:8])), []byte(dir), 0o666)
	}
	if _, err := os.Stat(ownDir); err == nil {
		_ = createFile(filepath.Join(ownDir, ".gitignore"), []byte("*\n"))
	}
	return writer, nil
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

// openRun opens a run by its folder or its id.
func openRun(name string) (*record.Folder, error) {
	for _, dir := range []string{name, filepath.Join(runsDir, name)} {
		if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
			return record.Open(dir)
		}
	}
	return nil, fmt.Errorf("there is no run %q: it is neither a folder nor an id under %s", name, runsDir)
}

func newestRun() (*record.Folder, error) {
	// A manifest is written once, as its run begins.
	manifests, _ := filepath.Glob(filepath.Join(runsDir, "*", record.ManifestFile))
	var newest string
	var began time.Time
	for _, path := range manifests {
		if info, err := os.Stat(path); err == nil && !info.ModTime().Before(began) {
			newest, began = path, info.ModTime()
		}
	}
	if newest == "" {
		return nil, fmt.Errorf("there is no run in %s; start one with preflight run, or name its folder: preflight show RUN SCENARIO", runsDir)
	}
	return record.Open(filepath.Dir(newest))
}

// knownRuns returns the folders of the runs that were begun from here, newest first.
func knownRuns() []string {
	dirs, _ := filepath.Glob(filepath.Join(runsDir, "*"))
	pointers, _ := filepath.Glob(filepath.Join(elsewhereDir, "*"))
	for _, pointer := range pointers {
		if dir, err := os.ReadFile(pointer); err == nil && len(dir) > 0 {
			dirs = append(dirs, string(dir))
		}
	}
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
