package process

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// A FolderPool keeps the folders that trials left untouched. Making and removing
// one can cost more than starting the agent, so they are reused under new names.
type FolderPool struct {
	mu      sync.Mutex
	folders []*Folder
}

// Take returns a folder from the pool if there are no files to copy in, and else a new one.
func (s *FolderPool) Take(files string) (*Folder, error) {
	s.mu.Lock()
	var spare *Folder
	if last := len(s.folders) - 1; last >= 0 && files == "" {
		spare, s.folders = s.folders[last], s.folders[:last]
	}
	s.mu.Unlock()
	if spare != nil {
		if _, err := os.Lstat(spare.Work); err == nil { // the system may clean the temporary folder under a long-lived daemon
			return spare, nil
		}
		spare.Remove()
	}
	return NewFolder(files)
}

// Return takes a folder whose trial is over. Its old name leads nowhere from then on.
func (s *FolderPool) Return(f *Folder) {
	// A process that is still alive could hold the folder open, and write into the next trial.
	if f.files == "" && !straysAlive() && s.hasRoom() {
		renamed := folderAt(filepath.Join(filepath.Dir(f.root), tempPrefix()+rand.Text()[:12]))
		if os.Rename(f.root, renamed.root) == nil {
			f = renamed
			if f.untouched() {
				s.mu.Lock()
				defer s.mu.Unlock()
				s.folders = append(s.folders, f)
				return
			}
		}
	}
	f.Remove()
}

// hasRoom bounds the pool, so that Close does not have hundreds of folders to remove after a burst of trials.
func (s *FolderPool) hasRoom() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.folders) < 8
}

// Close removes the pooled folders.
func (s *FolderPool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.folders {
		f.Remove()
	}
	s.folders = nil
}

func (f *Folder) untouched() bool {
	holds := func(dir string, n int) bool {
		if info, err := os.Lstat(dir); err != nil || info.Mode()&^fs.ModeSetgid != fs.ModeDir|0o700 {
			return false
		}
		entries, err := os.ReadDir(dir)
		return err == nil && len(entries) == n
	}
	return holds(f.Work, 0) && holds(f.Home, 0) && holds(f.Temp, 0) && holds(f.root, 3)
}
