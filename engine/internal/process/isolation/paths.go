package isolation

import (
	"path/filepath"
	"slices"
)

// Resolve returns a path as a view takes it.
func Resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Within reports whether the path is the folder or lies below it.
func Within(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// AnyWithin reports whether one of the paths is [Within] the folder.
func AnyWithin(paths []string, folder string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return Within(path, folder) })
}
