package process

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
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
			renamed.stamp = f.stamp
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

// untouched looks only at times, as listing four folders took a tenth of Preflight's CPU time in BenchmarkScenarios.
func (f *Folder) untouched() bool {
	for _, dir := range f.dirs() {
		if info, err := os.Lstat(dir); err != nil || info.Mode()&^fs.ModeSetgid != fs.ModeDir|0o700 || !info.ModTime().Equal(f.stamp) {
			return false
		}
	}
	return true
}

// backdate gives the new folders a time that no later change in them can leave.
func (f *Folder) backdate() {
	f.stamp = time.Now().Add(-time.Minute).Truncate(2 * time.Second)
	for _, dir := range f.dirs() {
		_ = os.Chtimes(dir, time.Time{}, f.stamp) // without it, the folder is only not used again
	}
}

func (f *Folder) dirs() [4]string { return [...]string{f.Work, f.Home, f.Temp, f.root} }
