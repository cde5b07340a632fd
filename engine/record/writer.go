package record

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// A Writer is a run's folder, held by the one runner that may add to it.
type Writer struct {
	*Folder
	lock           *flock.Flock
	trials, parked *Log

	mu   sync.Mutex
	live *Log // nil until the first live write
}

// Create begins a run in dir, which must not hold another, nor any file of a name that a run uses.
// The manifest is what makes it a run, so the steps in first come before that: no kill can leave a run without them.
func Create(dir string, manifest Manifest, first ...func(*Folder) error) (*Writer, error) {
	if err := cmp.Or(os.MkdirAll(filepath.Dir(filepath.Clean(dir)), 0o777), os.MkdirAll(dir, PrivateDir)); err != nil {
		return nil, fmt.Errorf("cannot make the run's folder: %w; choose another with --out", err)
	}
	folder := &Folder{Dir: dir, Manifest: manifest}
	if err := folder.checkVacant(); err != nil {
		return nil, err
	}
	return hold(folder, func(f *Folder) error {
		if manifest.Merged != nil {
			if err := f.beginMerge(); err != nil {
				return err
			}
		} else if f.has(ManifestFile) {
			return f.occupied()
		}
		if err := os.Remove(filepath.Join(dir, BaselineFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, step := range first {
			if err := step(f); err != nil {
				return err
			}
		}
		return f.saveManifest()
	})
}

func (f *Folder) occupied() error {
	return fmt.Errorf("%s already holds a run; choose another --out, or finish that run with --resume", f.Dir)
}

func (f *Folder) saveManifest() error {
	return f.WriteJSON(ManifestFile, f.Manifest)
}

// Plan adds scenarios to a run that chooses them as it goes.
func (w *Writer) Plan(scenarios []Scenario) error {
	w.Manifest.Scenarios = append(w.Manifest.Scenarios, scenarios...)
	return w.saveManifest()
}

// Amend replaces what the manifest says of the agents.
func (w *Writer) Amend(agents []Agent) error {
	w.Manifest.Provenance.Agents = agents
	return w.saveManifest()
}

// Resume takes the folder up again, to finish its run. Its reports are removed, as they are about to be out of date.
func (f *Folder) Resume() (*Writer, error) {
	return hold(f, (*Folder).dropReports)
}

// MendAndResume is Resume after mend, which runs under the lock and reports whether it found damage.
// If it did, the reports may be all that is left of a trial, so they stay until new ones replace them.
func (f *Folder) MendAndResume(mend func() (damaged bool, err error)) (*Writer, error) {
	return hold(f, func(*Folder) error {
		if damaged, err := mend(); damaged || err != nil {
			return err
		}
		return f.dropReports()
	})
}

// Lock keeps runners out of the folder. Unlike Resume, it leaves the evidence as it is, even a torn last line.
func (f *Folder) Lock() (io.Closer, error) {
	lock := f.newLock()
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w", f.Dir, err)
	} else if !locked {
		return nil, fmt.Errorf("another Preflight is running in %s; wait for it to end", f.Dir)
	}
	return lock, nil
}

func (f *Folder) newLock() *flock.Flock { return flock.New(filepath.Join(f.Dir, lockFile)) }

func hold(folder *Folder, prepare func(*Folder) error) (*Writer, error) {
	w := &Writer{Folder: folder, lock: folder.newLock()}
	// A child that a killed runner was just starting has the lock for a moment longer.
	patience, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	locked, err := w.lock.TryLockContext(patience, 10*time.Millisecond)
	if err != nil && !errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("cannot write to %s: %w; choose another folder with --out", folder.Dir, err)
	} else if !locked {
		return nil, fmt.Errorf("another Preflight is running in %s; wait for it, or choose another --out", folder.Dir)
	}
	if err = prepare(folder); err == nil {
		w.trials, err = OpenLog(filepath.Join(folder.Dir, TrialsFile))
	}
	if err == nil {
		w.parked, err = OpenLog(filepath.Join(folder.Dir, ParkedFile))
	}
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Append adds a finished trial.
func (w *Writer) Append(t *Trial) error { return w.trials.Append(t) }

// Park keeps an execution that ended while a person was deciding, so that what it did still counts after a resume.
func (w *Writer) Park(t *Trial) error { return errors.Join(w.parked.Append(t), w.parked.Sync()) }

// Close syncs the logs and releases the lock.
func (w *Writer) Close() error {
	return errors.Join(w.trials.Close(), w.parked.Close(), w.live.Close(), w.lock.Close())
}
