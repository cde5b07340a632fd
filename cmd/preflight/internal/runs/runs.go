// Package runs makes and finds run folders, finds trials in them, and writes their reports.
package runs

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

	"github.com/preflight/preflight/cmd/preflight/internal/suitefile"
	"github.com/preflight/preflight/engine/record"
)

const (
	ownDir = ".preflight"
	// Dir is where runs go by default.
	Dir = ownDir + "/runs"
	// elsewhereDir has a file for each run made with --out, which has the run's id as its name and holds its folder's path.
	elsewhereDir = ownDir + "/elsewhere"
)

// A Location says where a new run goes: in Out, or else in a folder under Parent, or else under [Dir].
type Location struct{ Out, Parent string }

// Folder returns the folder of the run with that id.
func (l Location) Folder(id string) string {
	return cmp.Or(l.Out, filepath.Join(cmp.Or(l.Parent, Dir), id))
}

// Create begins a run. First is as for [record.Create].
func (l Location) Create(manifest record.Manifest, first ...func(*record.Folder) error) (*record.Writer, error) {
	writer, err := record.Create(l.Folder(manifest.RunID), manifest, first...)
	if err != nil {
		return nil, err
	}
	// These may fail without failing the run: the working folder may be read-only, and --out the way round that.
	if l.Out != "" {
		_ = noteElsewhere(manifest.RunID, l.Out)
	}
	if _, err := os.Stat(ownDir); err == nil {
		_ = suitefile.Create(filepath.Join(ownDir, ".gitignore"), []byte("*\n"))
	}
	return writer, nil
}

// noteElsewhere records the folder of a run, and forgets the runs whose folders are gone or reused.
func noteElsewhere(id, out string) error {
	dir, err := filepath.Abs(out)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(elsewhereDir, 0o777); err != nil {
		return err
	}
	for id, earlier := range runsElsewhere() {
		if _, err := os.Stat(earlier); errors.Is(err, fs.ErrNotExist) || earlier == dir {
			_ = os.Remove(filepath.Join(elsewhereDir, id))
		}
	}
	return os.WriteFile(filepath.Join(elsewhereDir, id), []byte(dir), record.PrivateFile)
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

// Find returns the folder of a run, given its path or its id.
func Find(name string) (string, error) {
	for _, dir := range []string{name, filepath.Join(Dir, name)} {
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
	return "", fmt.Errorf("there is no run %q: it is neither a folder nor an id under %s", name, Dir)
}

// Open opens the run that [Find] finds.
func Open(name string) (*record.Folder, error) {
	dir, err := Find(name)
	if err != nil {
		return nil, err
	}
	return record.Open(dir)
}

// Newest opens the newest run that was begun from here.
func Newest() (*record.Folder, error) {
	dirs := Known()
	if len(dirs) == 0 {
		return nil, fmt.Errorf("there is no run in %s, and none was begun from here with --out; start one with preflight run, or name its folder: preflight show RUN SCENARIO", Dir)
	}
	return record.Open(dirs[0])
}

// NewestOf returns the newest plain run of the suite at path, or of any suite without one.
func NewestOf(path string) (*record.Folder, error) {
	for _, dir := range Known() {
		folder, err := record.Open(dir)
		if err != nil {
			return nil, fmt.Errorf("%w; name the run, as in --failed=DIR", err)
		}
		// The second test is for a checkout that has moved, with its runs.
		m := &folder.Manifest
		if m.Purpose == "" && (path == "" || IsOf(m, path) || !filepath.IsAbs(dir) && filepath.Clean(m.Path) == filepath.Clean(path)) {
			return folder, nil
		}
	}
	return nil, errors.New("there is no earlier run of this suite that was begun in this folder; run it without --failed, or name a run, as in --failed=DIR")
}

// Known returns the folders of the runs that were begun from here, newest first.
func Known() []string {
	dirs, _ := filepath.Glob(filepath.Join(Dir, "*"))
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

// IsOf reports whether a run was of the suite at path, wherever it was begun.
func IsOf(run *record.Manifest, path string) bool {
	dir := path
	if fileOf(path) != "" {
		dir = filepath.Dir(path)
	}
	dir, err := filepath.Abs(dir)
	return err == nil && dir == run.Provenance.Dir && fileOf(path) == fileOf(run.Path)
}

// SuitePath returns the path of a run's suite from here.
func SuitePath(run *record.Manifest) string {
	if _, err := os.Stat(run.Provenance.Dir); err != nil || IsOf(run, run.Path) {
		return run.Path
	}
	return filepath.Join(run.Provenance.Dir, fileOf(run.Path))
}

// fileOf returns the name of a suite that is one file, and is empty for a folder.
func fileOf(path string) string {
	if info, err := os.Stat(path); err == nil && !info.IsDir() || err != nil && strings.EqualFold(filepath.Ext(path), ".hcl") {
		return filepath.Base(path)
	}
	return ""
}
