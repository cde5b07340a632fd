package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// SetAsideLines moves the damaged lines of one of the folder's logs to [DamagedFile], and returns their numbers.
// A line is damaged if it cannot be read or is not sound. StandIn, unless nil, takes the place of each.
// The caller must hold the folder's lock, and the log must not be open.
func SetAsideLines[T any](f *Folder, name string, sound func(*T) bool, standIn *T) (numbers []int, err error) {
	path, damaged := filepath.Join(f.Dir, name), map[int]bool{}
	for l, err := range linesOf(path) {
		if err != nil {
			return nil, err
		}
		if entry := new(T); l.decode(entry) != nil || !sound(entry) {
			if err := f.keepDamaged(name, l); err != nil {
				return nil, fmt.Errorf("cannot set aside the damaged line %s:%d: %w", path, l.number, err)
			}
			numbers, damaged[l.number] = append(numbers, l.number), true
		}
	}
	if numbers == nil {
		return nil, nil
	}
	f.SyncNames()
	defer f.SyncNames()
	return numbers, f.WriteFile(name, func(w io.Writer) error {
		for l, err := range linesOf(path) {
			if err == nil && !damaged[l.number] {
				_, err = io.Copy(w, l.reader())
			} else if err == nil && standIn != nil {
				err = json.NewEncoder(w).Encode(standIn)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *Folder) keepDamaged(name string, l line) error {
	file, err := os.OpenFile(filepath.Join(f.Dir, DamagedFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, PrivateFile)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.MultiReader(strings.NewReader(fmt.Sprintf("%s:%d: ", name, l.number)), l.reader()))
	return errors.Join(err, file.Sync(), file.Close())
}
