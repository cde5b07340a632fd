package process

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// FolderPool are trials' folders in which nothing was left. Making and removing
// one can cost more than starting the agent, so they serve again under new names.
type FolderPool struct {
	mu      sync.Mutex
	folders []*Folder
}

// Take is [NewFolder], unless a spare will do.
func (s *FolderPool) Take(files string) (*Folder, error) {
	s.mu.Lock()
	var spare *Folder
	if last := len(s.folders) - 1; last >= 0 && files == "" {
		spare, s.folders = s.folders[last], s.folders[:last]
	}
	s.mu.Unlock()
	if spare != nil {
		if _, err := os.Lstat(spare.Work); err == nil { // a daemon's can be tidied away
			return spare, nil
		}
		spare.Remove()
	}
	return NewFolder(files)
}

// Return takes a folder whose trial is over. Its old name leads nowhere from then on.
func (s *FolderPool) Return(f *Folder) {
	// A process that is still alive could hold the folder open, and write into the next trial.
	if f.files == "" && !straysAlive() && s.wanted() {
		renamed := folderAt(filepath.Join(filepath.Dir(f.root), tempPrefix()+rand.Text()[:12]))
		if os.Rename(f.root, renamed.root) == nil {
			if f = renamed; f.asNew() {
				s.mu.Lock()
				defer s.mu.Unlock()
				s.folders = append(s.folders, f)
				return
			}
		}
	}
	f.Remove()
}

// wanted keeps a burst of trials from leaving hundreds to be removed one by one.
func (s *FolderPool) wanted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.folders) < 8
}

// Close removes the spares.
func (s *FolderPool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.folders {
		f.Remove()
	}
	s.folders = nil
}

func (f *Folder) asNew() bool {
	holds := func(dir string, n int) bool {
		if info, err := os.Lstat(dir); err != nil || info.Mode()&^fs.ModeSetgid != fs.ModeDir|0o700 {
			return false
		}
		entries, err := os.ReadDir(dir)
		return err == nil && len(entries) == n
	}
	return holds(f.Work, 0) && holds(f.Home, 0) && holds(f.Temp, 0) && holds(f.root, 3)
}
