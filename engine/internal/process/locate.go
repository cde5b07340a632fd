package process

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// locate finds the program as a shell in the command's folder, with its PATH, would.
func locate(command Command) (string, error) {
	if info, err := os.Stat(command.Dir); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder; correct the agent's dir", command.Dir)
	}
	s := search{name: command.Args[0], dir: command.Dir}
	if filepath.Base(s.name) != s.name {
		return inDir(s.dir, s.name), nil
	}
	for _, entry := range command.Env {
		if variable, value, _ := strings.Cut(entry, "="); sameVariable(variable, "PATH") {
			s.path = value
		}
	}
	if command.Programs == nil {
		return s.run()
	}
	return command.Programs.find(s)
}

// A search is for a program's name on a PATH, whose relative entries begin at dir.
type search struct{ name, path, dir string }

func (s search) run() (string, error) {
	for _, entry := range filepath.SplitList(s.path) {
		if file, err := exec.LookPath(filepath.Join(inDir(s.dir, entry), s.name)); err == nil {
			return file, nil
		}
	}
	return "", fmt.Errorf("cannot find the program %q on PATH; install it, or give its path, as in ./%[1]s. A command is a list of words, and no shell reads it", s.name)
}

// Programs remembers where the agents of one run were found, as a shell does (BenchmarkScenarios).
// It keeps only the latest search for each name, since a PATH or a folder may be one trial's own.
type Programs struct {
	mu     sync.Mutex // held through a search, so that none from before Forget is kept
	latest map[string]found
}

type found struct {
	search search
	file   string
}

func (p *Programs) find(s search) (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if latest, ok := p.latest[s.name]; ok && latest.search == s {
		return latest.file, nil
	}
	file, err := s.run()
	if err != nil {
		return "", err
	}
	if p.latest == nil {
		p.latest = map[string]found{}
	}
	p.latest[s.name] = found{s, file}
	return file, nil
}

// Forget has every program looked for again.
func (p *Programs) Forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.latest)
}

func inDir(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
