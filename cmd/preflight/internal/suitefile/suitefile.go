// Package suitefile finds, creates and formats a suite's files.
package suitefile

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/preflight/preflight/reports/terminal"
)

// List returns the files of the suite in a folder. Hidden files, which editors leave, do not count.
func List(dir string) (files []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".hcl") && !entry.IsDir() && !strings.HasPrefix(name, ".") {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}

// InWorkingDir reports whether the working folder holds a suite.
func InWorkingDir() bool { return len(List(".")) > 0 }

// Create never replaces a file, and leaves no half of one.
func Create(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// DescribeDir names a folder in a message.
func DescribeDir(dir string) string {
	if filepath.Clean(dir) == "." {
		return "this folder"
	}
	return dir
}

// AsArgument returns a suite's path as it follows a command's name: with a space, or not at all.
func AsArgument(path string) string {
	if path = filepath.Clean(path); path == "." {
		return ""
	} else if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return " " + terminal.Clean(shellquote.Join(filepath.ToSlash(path)))
}

// PathBack returns the working folder as seen from dir, where a suite there runs its commands. It is empty if they are the same.
func PathBack(dir string) (string, error) {
	here, err := os.Getwd()
	folder, _ := filepath.Abs(dir)
	if err != nil || folder == here {
		return "", err
	}
	back, _ := filepath.Rel(folder, here)
	return filepath.ToSlash(cmp.Or(back, here)), nil
}
