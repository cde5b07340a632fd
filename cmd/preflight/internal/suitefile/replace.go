package suitefile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// replaceFile gives a file new contents, and keeps its owner, group, mode and links.
// The contents reach the disk in a draft before the file is touched, so a kill loses nothing.
func replaceFile(path string, data []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(target), ".preflight-fmt-")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	_, err = draft.Write(data)
	renamable := takeIdentity(draft, info)
	err = errors.Join(err, draft.Sync(), draft.Close())
	switch {
	case err != nil:
	case renamable:
		err = os.Rename(draft.Name(), target)
	default:
		var file *os.File
		if file, err = os.OpenFile(target, os.O_WRONLY, 0); err != nil {
			break
		}
		if err := overwrite(file, data); err != nil {
			return fmt.Errorf("cannot finish writing %s: %w; its whole text is in %s", path, err, draft.Name())
		}
	}
	_ = os.Remove(draft.Name())
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

// overwrite closes the file.
func overwrite(file *os.File, data []byte) error {
	_, err := file.Write(data)
	if err == nil {
		err = errors.Join(file.Truncate(int64(len(data))), file.Sync())
	}
	return errors.Join(err, file.Close())
}
