package record

import (
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"time"
)

// A LiveWrite is a write that a trial was about to send to a live system.
type LiveWrite struct {
	Scenario string    `json:"scenario"`
	Index    int       `json:"index"`
	Tool     string    `json:"tool"`
	At       time.Time `json:"at"`
	// Unknown stands for a damaged note, which may have been of any trial.
	Unknown bool `json:"unknown,omitempty"`
}

// LiveWrites yields those of every trial, finished or not.
func (f *Folder) LiveWrites() iter.Seq2[*LiveWrite, error] {
	return ReadLog[LiveWrite](filepath.Join(f.Dir, LiveFile))
}

// Intend returns once the disk has the write. A run that makes none has no such file.
func (w *Writer) Intend(write LiveWrite) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.live == nil {
		w.live, err = OpenLog(filepath.Join(w.Dir, LiveFile))
		w.SyncNames()
	}
	if err == nil {
		err = errors.Join(w.live.Append(write), w.live.Sync())
	}
	if err != nil {
		return fmt.Errorf("a live write is not sent unless the run's folder has a note of it: %w", err)
	}
	return nil
}
