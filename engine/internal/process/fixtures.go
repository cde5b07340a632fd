package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// A fixtureCopy copies a scenario's files so that no link leads out of the copy, where a write would reach the original.
type fixtureCopy struct {
	work  string
	roots []copied // the files folder, and whatever its links have brought in
}

type copied struct{ original, copy string }

func copyFixtures(files, work string) error {
	files, err := filepath.EvalSymlinks(files)
	if err != nil {
		return err
	}
	if work, err = filepath.EvalSymlinks(work); err != nil {
		return err
	}
	return (&fixtureCopy{work: work}).addRoot(files, work)
}

func (c *fixtureCopy) addRoot(from, to string) error {
	if inside, err := filepath.Rel(from, c.work); err == nil && filepath.IsLocal(inside) {
		return fmt.Errorf("files leads to %s, which holds the trial's own folder; name or link only what the agent needs", from)
	}
	c.roots = append(c.roots, copied{from, to})
	return c.copy(from, to)
}

func (c *fixtureCopy) copy(from, to string) error {
	switch info, err := os.Lstat(from); {
	case err != nil:
		return err
	case info.IsDir():
		return c.copyFolder(from, to)
	case info.Mode().IsRegular():
		return copyFile(from, to, 0o666|info.Mode().Perm())
	case info.Mode()&os.ModeSymlink != 0:
		return c.copyLink(from, to)
	}
	return fmt.Errorf("%s is not a file, a folder or a link; take it out of files", from)
}

func (c *fixtureCopy) copyFolder(from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(to, 0o777); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := c.copy(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// copyLink points a link at the copy of its target. If there is none, the target's copy takes the link's place.
func (c *fixtureCopy) copyLink(from, to string) error {
	target, dangling := filepath.EvalSymlinks(from)
	if dangling != nil {
		var err error
		if target, err = os.Readlink(from); err != nil {
			return err
		} else if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(from), target)
		}
	}
	for _, root := range c.roots {
		if inside, err := filepath.Rel(root.original, target); err == nil && filepath.IsLocal(inside) {
			relative, err := filepath.Rel(filepath.Dir(to), filepath.Join(root.copy, inside))
			if err != nil {
				return err
			}
			return os.Symlink(relative, to)
		}
	}
	if dangling != nil {
		return fmt.Errorf("the link %s leads out of files, to nothing that can be copied: %w; correct or remove it", from, dangling)
	}
	return c.addRoot(target, to)
}

func copyFile(from, to string, mode os.FileMode) error {
	original, err := os.Open(from)
	if err != nil {
		return err
	}
	defer original.Close()
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, original)
	return errors.Join(err, file.Close())
}
