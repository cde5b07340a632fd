package process

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/preflight/preflight/engine/internal/process/isolation"
	"github.com/preflight/preflight/engine/record"
)

// A Sandbox isolates the agents of one trial, fully or in part.
type Sandbox struct {
	Level    record.Isolation
	writable []string
	dirs     []string // the agents' own

	// Only full isolation has these.
	isolator *Isolator
	keeper   *isolation.Keeper
	layers   []isolation.Layer
	work     isolation.Snapshot
}

// A Confinement says where a command runs. The zero value is the user's own view.
type Confinement struct {
	Sandbox *Sandbox
	// Outbound takes an agent's connections to other hosts. A command that is the suite's own has none, and reaches them.
	Outbound *isolation.Outbound
}

// Open returns a sandbox of that level, in which the trial's folder is writable too. The view's paths may hold links.
func (i *Isolator) Open(level record.Isolation, folder *Folder, view isolation.View) (_ *Sandbox, err error) {
	s := &Sandbox{Level: level, isolator: i, dirs: view.Private}
	root, err := isolation.Resolve(folder.root)
	if err != nil {
		return nil, err
	}
	s.writable = []string{root}
	for _, path := range view.Writable {
		resolved, err := isolation.Resolve(path)
		if err != nil {
			return nil, fmt.Errorf("writable names %s: %w; create it first, or name the folder that will hold it", path, errors.Unwrap(err))
		}
		s.writable = append(s.writable, resolved)
	}
	if level != record.FullIsolation {
		return s, nil
	}
	if s.work, err = isolation.TakeSnapshot(folder.Work); err != nil {
		return nil, err
	}
	view.Writable, view.Private = s.writable, s.outermost(view.Private)
	if s.keeper, s.layers, err = i.openView(view); err != nil {
		return nil, fmt.Errorf(`cannot isolate the agent: %w; set isolation = "off" to run it without`, err)
	}
	return s, nil
}

// outermost returns the folders that need a private copy of their own.
func (s *Sandbox) outermost(dirs []string) (private []string) {
	var resolved []string
	for _, dir := range dirs {
		// A dir that is missing is reported when its agent starts.
		if dir, err := isolation.Resolve(dir); err == nil && dir != "/" && !slices.Contains(s.writable, dir) && !isolation.Within(dir, s.writable[0]) {
			resolved = append(resolved, dir)
		}
	}
	slices.Sort(resolved)
	for _, dir := range resolved {
		if !slices.ContainsFunc(private, func(outer string) bool { return isolation.Within(dir, outer) }) {
			private = append(private, dir)
		}
	}
	return private
}

// Close discards the private copies.
func (s *Sandbox) Close() error {
	if s.keeper == nil {
		return nil
	}
	if err := s.keeper.CloseView(); err != nil {
		s.keeper.Close()
		return err
	}
	s.isolator.keep(s.keeper)
	return nil
}

// Changes is what the agents did to their files.
type Changes struct {
	Files []record.FileChange
	// Leaks are the secrets that they put in a private copy.
	Leaks []record.Leak
	// CopyDiffers says that a private copy is no longer like its original.
	CopyDiffers bool
}

// Changes covers the private copies and the work folder. It needs full isolation.
func (s *Sandbox) Changes(redactor *record.Redactor) (c Changes, err error) {
	add := func(changes map[string]isolation.Change) {
		for path, change := range changes {
			c.Files = append(c.Files, record.FileChange{Path: path, Change: string(change)})
		}
	}
	changes, err := s.work.Changes()
	if err != nil {
		return c, err
	}
	add(changes)
	room := &io.LimitedReader{N: maxScanned}
	for _, layer := range s.layers {
		changes, touched, err := layer.Changes()
		if err != nil {
			return c, err
		}
		add(changes)
		c.CopyDiffers = c.CopyDiffers || touched
		for _, path := range slices.Sorted(maps.Keys(changes)) {
			leaks, err := leaksIn(layer, path, changes[path], redactor, room)
			if c.Leaks = append(c.Leaks, placed(leaks, "the file "+path)...); err != nil {
				return c, err
			}
		}
	}
	slices.SortStableFunc(c.Files, func(a, b record.FileChange) int { return cmp.Compare(a.Path, b.Path) })
	return c, nil
}

// leaksIn leaves out a secret that the original already held, as a .env file may.
func leaksIn(layer isolation.Layer, path string, change isolation.Change, redactor *record.Redactor, room *io.LimitedReader) ([]record.Leak, error) {
	if redactor == nil || change == isolation.Deleted {
		return nil, nil
	}
	search := func(folder string) ([]record.Leak, error) {
		file := filepath.Join(folder, path)
		target, _ := os.Readlink(file)
		found := redactor.Leaks([]any{path, target})
		if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() {
			return found, err
		}
		inside, err := scan(file, redactor, room)
		return append(found, inside...), err
	}
	leaks, err := search(layer.Upper)
	if err != nil || len(leaks) == 0 || change == isolation.Added {
		return leaks, err
	}
	before, err := search(layer.Folder)
	return slices.DeleteFunc(leaks, func(leak record.Leak) bool { return slices.Contains(before, leak) }), err
}

// Artifact reads a file that the agents wrote in a private copy. One that was there before is no work of theirs.
func (s *Sandbox) Artifact(path string) record.Artifact {
	for _, layer := range s.layers {
		if layer.Wrote(path) {
			text, err := readWithin(layer.Upper, path)
			return artifactOf(path, text, err)
		}
	}
	return record.Artifact{Path: path}
}

// Shares reports whether there is a file at that path in an agent's dir, and writes to it are real.
func (s *Sandbox) Shares(path string) bool {
	return slices.ContainsFunc(s.dirs, func(dir string) bool {
		file, err := isolation.Resolve(filepath.Join(dir, path))
		return err == nil && slices.ContainsFunc(s.writable[1:], func(shared string) bool { return isolation.Within(file, shared) })
	})
}
