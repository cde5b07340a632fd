package isolation

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// A Change is what became of a file.
type Change string

// The changes.
const (
	Added    Change = "added"
	Modified Change = "modified"
	Deleted  Change = "deleted"
)

// Changes returns the files that differ from the folder's, by their paths in it.
// Touched is also true if only a folder was made or removed.
func (l Layer) Changes() (changes map[string]Change, touched bool, err error) {
	changes = map[string]Change{}
	err = walk(l.Upper, ".", func(path string, entry fs.DirEntry) error {
		now, original := filepath.Join(l.Upper, path), filepath.Join(l.Folder, path)
		before, _ := os.Lstat(original)
		switch {
		case entry.IsDir() && before != nil && before.IsDir() && !opaque(now):
			return nil
		case entry.IsDir(), isWhiteout(entry.Type()):
		case before == nil || before.IsDir():
			changes[path] = Added
		case fingerprint(now) == fingerprint(original):
			return nil // it was only opened for writing
		default:
			changes[path] = Modified
		}
		touched = true
		if before == nil {
			return nil
		}
		return l.addDeleted(path, changes)
	})
	return changes, touched, err
}

// addDeleted adds the original's files at or below a path at which the layer hides it.
func (l Layer) addDeleted(top string, changes map[string]Change) error {
	return walk(l.Folder, top, func(path string, entry fs.DirEntry) error {
		if now, err := os.Lstat(filepath.Join(l.Upper, path)); !entry.IsDir() && (err != nil || now.IsDir() || isWhiteout(now.Mode())) {
			changes[path] = Deleted
		}
		return nil
	})
}

// Wrote reports whether the trial left something at that path in the folder.
func (l Layer) Wrote(path string) bool {
	info, err := os.Lstat(filepath.Join(l.Upper, path))
	return err == nil && !isWhiteout(info.Mode())
}

// An overlay marks a deletion with a character device.
func isWhiteout(mode fs.FileMode) bool { return mode&fs.ModeCharDevice != 0 }

// A Snapshot remembers the files of a folder that has no layer.
type Snapshot struct {
	folder       string
	fingerprints map[string]string
}

// TakeSnapshot reads every file in the folder.
func TakeSnapshot(folder string) (Snapshot, error) {
	s := Snapshot{folder, map[string]string{}}
	return s, walk(folder, ".", func(path string, entry fs.DirEntry) error {
		if !entry.IsDir() {
			s.fingerprints[path] = fingerprint(filepath.Join(folder, path))
		}
		return nil
	})
}

// Changes returns the files that have changed since, by their paths in the folder.
func (s Snapshot) Changes() (map[string]Change, error) {
	changes := map[string]Change{}
	for path := range s.fingerprints {
		changes[path] = Deleted
	}
	return changes, walk(s.folder, ".", func(path string, entry fs.DirEntry) error {
		switch before, existed := s.fingerprints[path]; {
		case entry.IsDir():
		case !existed:
			changes[path] = Added
		case before == fingerprint(filepath.Join(s.folder, path)):
			delete(changes, path)
		default:
			changes[path] = Modified
		}
		return nil
	})
}

// walk visits top and all below it, by their paths from root. It skips the bytecode that Python writes unasked.
func walk(root, top string, visit func(path string, entry fs.DirEntry) error) error {
	return filepath.WalkDir(filepath.Join(root, top), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
			return nil
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "__pycache__":
			return fs.SkipDir
		}
		if path, err = filepath.Rel(root, path); err != nil {
			return err
		}
		return visit(path, entry)
	})
}

// fingerprint is the same for two files of the same mode and content.
func fingerprint(path string) string {
	info, err := os.Lstat(path)
	if err != nil {
		return err.Error()
	}
	if !info.Mode().IsRegular() {
		target, _ := os.Readlink(path)
		return fmt.Sprint(info.Mode(), target)
	}
	file, err := os.Open(path)
	if err != nil {
		return err.Error()
	}
	defer file.Close()
	const mostHashed = 1 << 30 // a sparse file can be of any size
	sum := sha256.New()
	if _, err := io.Copy(sum, io.LimitReader(file, mostHashed)); err != nil {
		return err.Error()
	}
	return fmt.Sprintf("%v %d %x", info.Mode(), info.Size(), sum.Sum(nil))
}
