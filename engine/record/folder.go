package record

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// Evidence holds what agents read and wrote, so only its owner may see it.
const (
	PrivateDir  fs.FileMode = 0o700
	PrivateFile fs.FileMode = 0o600
)

// A Folder is a run's folder, open for reading.
type Folder struct {
	Dir      string
	Manifest Manifest
}

// Open reads the manifest of the run in dir.
func Open(dir string) (*Folder, error) {
	path := filepath.Join(dir, ManifestFile)
	folder := &Folder{Dir: dir}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) && folder.has(lockFile) && !folder.has(TrialsFile) {
		return nil, fmt.Errorf("%s has no %s: its run was stopped before the first trial, so nothing is lost; start it again with --out in place of --resume", dir, ManifestFile)
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a run folder: it has no %s", dir, ManifestFile)
	} else if err != nil {
		return nil, err
	}
	if err := jsonvalue.Unmarshal(data, &folder.Manifest); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if format := folder.Manifest.Format; format != Format {
		return nil, fmt.Errorf("%s has format %d and this Preflight reads format %d; upgrade Preflight", path, format, Format)
	}
	folder.Manifest.migrateOptions()
	return folder, nil
}

// Trials yields the finished trials one at a time, in the order they finished.
func (f *Folder) Trials() iter.Seq2[*Trial, error] {
	return ReadLog[Trial](filepath.Join(f.Dir, TrialsFile))
}

// Parked yields the executions of trials that ended while a person was deciding.
func (f *Folder) Parked() iter.Seq2[*Trial, error] {
	return ReadLog[Trial](filepath.Join(f.Dir, ParkedFile))
}

// WriteFile puts a file in the folder whole or not at all.
func (f *Folder) WriteFile(name string, write func(io.Writer) error) error {
	path := filepath.Join(f.Dir, name)
	draft, err := os.OpenFile(path+draftSuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, PrivateFile)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(draft)
	if err = cmp.Or(write(buffered), buffered.Flush(), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name())
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// WriteSource keeps a copy of one of the suite's files, named by its path under [SuiteDir].
func (f *Folder) WriteSource(name, text string) error {
	name = filepath.Join(SuiteDir, name)
	if err := os.MkdirAll(filepath.Dir(filepath.Join(f.Dir, name)), PrivateDir); err != nil {
		return err
	}
	return f.WriteFile(name, func(w io.Writer) error { _, err := io.WriteString(w, text); return err })
}

// WriteJSON is WriteFile for one value.
func (f *Folder) WriteJSON(name string, value any) error {
	return f.WriteFile(name, func(w io.Writer) error { return json.NewEncoder(w).Encode(value) })
}

// ReadJSON reads what WriteJSON wrote. Without such a file, the error is [fs.ErrNotExist].
func (f *Folder) ReadJSON(name string, into any) error {
	data, err := os.ReadFile(filepath.Join(f.Dir, name))
	if err != nil {
		return err
	}
	return jsonvalue.Unmarshal(data, into)
}

// readOptional returns nil for a file that is not there.
func readOptional[T any](f *Folder, name string) (*T, error) {
	value := new(T)
	if err := f.ReadJSON(name, value); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w; remove it to read the rest of the run", filepath.Join(f.Dir, name), err)
	}
	return value, nil
}

// SyncNames flushes the folder's entries to disk, so that its new files survive a crash. Not every system can.
func (f *Folder) SyncNames() {
	if folder, err := os.Open(f.Dir); err == nil {
		_, _ = folder.Sync(), folder.Close()
	}
}
