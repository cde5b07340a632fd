package record

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Evidence returns the files that say what happened in the run, from which every report is drawn, and one digest of them all.
func (f *Folder) Evidence() (files []File, digest string, err error) {
	all := sha256.New()
	for _, name := range []string{ManifestFile, TrialsFile, ParkedFile, ApprovalsFile, BaselineFile, GateFile, SuiteDir} {
		err := fs.WalkDir(os.DirFS(f.Dir), name, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			sum, err := Digest(filepath.Join(f.Dir, path))
			files = append(files, File{path, sum})
			fmt.Fprintf(all, "%s %q\n", sum, path)
			return err
		})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, "", err
		}
	}
	return files, fmt.Sprintf("sha256:%x", all.Sum(nil)), nil
}

// Digest returns "sha256:" and the hash of a file.
func Digest(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("sha256:%x", sum.Sum(nil)), err
}

// SignOff returns the reviewers' decision, or nil. It counts only if its Digest is still the run's.
func (f *Folder) SignOff() (*SignOff, error) { return readOptional[SignOff](f, SignOffFile) }
