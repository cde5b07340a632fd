package process

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAnUntouchedFolderServesAgain(t *testing.T) {
	for name, touch := range map[string]func(*Folder) error{
		"untouched": nil,
		"artifact":  func(f *Folder) error { return os.WriteFile(filepath.Join(f.Work, "a"), nil, 0o600) },
		"dotfile":   func(f *Folder) error { return os.WriteFile(filepath.Join(f.Home, ".a"), nil, 0o600) },
		"temporary": func(f *Folder) error { return os.Mkdir(filepath.Join(f.Temp, "a"), 0o700) },
		"beside":    func(f *Folder) error { return os.WriteFile(filepath.Join(f.Work, "..", "a"), nil, 0o600) },
		"mode":      func(f *Folder) error { return os.Chmod(f.Work, 0o500) },
		"link":      func(f *Folder) error { _ = os.Remove(f.Work); return os.Symlink("home", f.Work) },
	} {
		t.Run(name, func(t *testing.T) {
			temp := t.TempDir()
			t.Setenv("TMPDIR", temp)
			var spares FolderPool
			first, err := spares.Take("")
			if err == nil && touch != nil {
				err = touch(first)
			}
			if err != nil {
				t.Fatal(err)
			}
			spares.Return(first)
			if kept := len(spares.folders) == 1; kept != (touch == nil) {
				t.Errorf("kept is %v", kept)
			}
			if _, err := os.Lstat(first.root); err == nil {
				t.Error("the old name still leads somewhere")
			}
			next, err := spares.Take("")
			if err != nil || next.Work == first.Work || !next.untouched() {
				t.Fatalf("the next trial got %+v, %v", next, err)
			}
			spares.Return(next)
			spares.Close()
			if left, _ := os.ReadDir(temp); len(left) > 0 {
				t.Errorf("%v is left", left)
			}
		})
	}
}
