package record

import (
	"io"
	"os"
	"path/filepath"
)

// holdsUnfinishedMerge reports whether all that the folder holds can be made again from shards.
func (f *Folder) holdsUnfinishedMerge() bool {
	return f.has(mergingFile) && !f.has(SignOffFile) && !f.has(AttestationFile)
}

// beginMerge clears what an unfinished merge left, and marks the folder as one until [Writer.EndMerge].
func (f *Folder) beginMerge() error {
	for _, name := range append([]string{ManifestFile}, ownFiles...) {
		if name != mergingFile && f.holdsUnfinishedMerge() {
			if err := os.RemoveAll(filepath.Join(f.Dir, name)); err != nil {
				return err
			}
		}
	}
	if f.has(ManifestFile) {
		return f.occupied()
	}
	return f.WriteFile(mergingFile, func(io.Writer) error { return nil })
}

// EndMerge says that a merged run is whole, so that no other merge replaces it. It does nothing to any other run.
func (w *Writer) EndMerge() error { return os.RemoveAll(filepath.Join(w.Dir, mergingFile)) }
