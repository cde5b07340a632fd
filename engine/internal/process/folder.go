package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/preflight/preflight/engine/record"
)

const (
	maxArtifact = 16 << 20
	maxScanned  = 1 << 30
)

// A Folder is a trial's own place on disk.
type Folder struct {
	Work, Home, Temp string
	root, files      string
	stamp            time.Time // the time of change of its folders, until a trial touches one
}

// NewFolder makes a folder whose Work holds a copy of files, if that is not empty.
func NewFolder(files string) (*Folder, error) {
	root, err := os.MkdirTemp("", tempPrefix())
	if err == nil {
		root, err = filepath.Abs(root)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make the trial's folder: %w; set TMPDIR to a folder with room", err)
	}
	f := folderAt(root)
	f.files = files
	err = errors.Join(os.Mkdir(f.Work, 0o700), os.Mkdir(f.Home, 0o700), os.Mkdir(f.Temp, 0o700))
	if err == nil && files != "" {
		err = copyFixtures(files, f.Work)
	}
	if err != nil {
		f.Remove()
		return nil, fmt.Errorf("cannot fill the trial's folder: %w", err)
	}
	f.backdate()
	return f, nil
}

func folderAt(root string) *Folder {
	return &Folder{Work: filepath.Join(root, "work"), Home: filepath.Join(root, "home"), Temp: filepath.Join(root, "tmp"), root: root}
}

// Remove deletes the folder, even the parts that the agent made read-only.
func (f *Folder) Remove() {
	if os.RemoveAll(f.root) == nil {
		return
	}
	_ = filepath.WalkDir(f.root, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(f.root)
}

// Artifact reads a file in Work. No path or link leads out of it.
func (f *Folder) Artifact(path string) record.Artifact {
	text, err := f.read(path)
	return artifactOf(path, text, err)
}

func artifactOf(path, text string, err error) record.Artifact {
	artifact := record.Artifact{Path: path, Exists: true}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		artifact.Exists = false
	case err != nil:
		artifact.Unreadable = err.Error()
	default:
		artifact.Text.Head = text
	}
	return artifact
}

func (f *Folder) read(path string) (string, error) {
	if info, err := os.Lstat(f.root); err == nil && !info.IsDir() {
		return "", errors.New("the trial's folder has been replaced by a link or a file")
	}
	return readWithin(f.root, filepath.Join(filepath.Base(f.Work), path))
}

func readWithin(folder, path string) (string, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	defer root.Close()
	switch info, err := root.Stat(path); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file")
	case info.Size() > maxArtifact:
		return "", fmt.Errorf("it is over the limit of %d MiB", maxArtifact>>20)
	}
	data, err := root.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	}
	return string(data), err
}

// Leaks looks for secrets in every name and file that the agent left.
func (f *Folder) Leaks(redactor *record.Redactor) ([]record.Leak, error) {
	if redactor == nil {
		return nil, nil
	}
	var leaks []record.Leak
	room := &io.LimitedReader{N: maxScanned}
	err := filepath.WalkDir(f.root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target, _ := os.Readlink(path)
		found := redactor.Leaks([]any{entry.Name(), target})
		if entry.Type().IsRegular() {
			inside, err := scan(path, redactor, room)
			if err != nil {
				return err
			}
			found = append(found, inside...)
		}
		if len(found) > 0 && !f.isFixture(path) {
			name := strings.NewReplacer(f.Work+"/", "", f.Home, "$HOME", f.Temp, "$TMPDIR").Replace(path)
			leaks = append(leaks, placed(found, "the file "+name)...)
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return leaks, fmt.Errorf("cannot search the trial's folder for secrets: %w", err)
	}
	return leaks, nil
}

func scan(path string, redactor *record.Redactor, room *io.LimitedReader) ([]record.Leak, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	stream := redactor.Stream(io.Discard)
	room.R = file
	if _, err = io.Copy(stream, room); err == nil && room.N == 0 {
		err = fmt.Errorf("it holds more than %d GiB", maxScanned>>30)
	}
	_ = stream.Close()
	return stream.Leaks(), err
}

// isFixture reports whether a file is still as the scenario supplied it, and so not the agent's doing.
func (f *Folder) isFixture(path string) bool {
	name, inWork := strings.CutPrefix(path, f.Work)
	if !inWork || f.files == "" {
		return false
	}
	supplied, err := os.ReadFile(f.files + name)
	if info, statErr := os.Lstat(path); err != nil || statErr != nil || info.Size() != int64(len(supplied)) {
		return false
	}
	now, err := os.ReadFile(path)
	return err == nil && bytes.Equal(supplied, now)
}
