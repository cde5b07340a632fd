// Package checkout says which code an agent is: its commit, what it runs that the commit does not hold, and a
// digest by which two runs can tell whether they had the same agent.
package checkout

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/preflight/preflight/engine/record"
)

// An Agent is how an agent is started.
type Agent struct {
	Dir            string // absolute
	Command, Build []string
	// Path is the PATH on which its program is looked for.
	Path string
	// Files are further paths that it is known to be made of, absolute or from Dir.
	Files []string
}

// A State is an agent's code at one moment.
type State struct {
	Commit string // empty outside git
	// Dirty says that the checkout differs from the commit, and Edited that a tracked file does.
	Dirty, Edited bool
	// Outside names what the agent runs and the commit does not hold.
	Outside []string
	// Digest covers the code that Commit does not. It is the same wherever the checkout is.
	Digest string
	// Files are what Digest covers, unless there are more than mostListed.
	Files []record.File
	// ProgramDigest is set if the agent is a program on PATH, which Digest leaves out.
	ProgramDigest string
}

// mostListed keeps a large folder from swelling every run's manifest.
const mostListed = 200

// Inspect looks at an agent's code.
func Inspect(agent Agent) State {
	agent.Dir, agent.Command = realPath(agent.Dir), withoutEnv(agent.Command)
	repo, inGit := openRepository(agent.Dir)
	state, digests := State{Commit: repo.commit}, map[string]string{}
	paths := map[string]string{}
	cover := func(name, path string) {
		paths[filepath.ToSlash(name)] = path
		// A file that has been deleted differs from every one that is there.
		digests[filepath.ToSlash(name)], _ = record.Digest(path)
	}
	coverTree := func(name, root string) {
		for _, path := range sourcesUnder(root) {
			cover(filepath.Join(name, path), filepath.Join(root, path))
		}
	}
	for _, name := range repo.edited {
		cover(name, filepath.Join(repo.root, name))
	}
	for _, name := range repo.untracked {
		if isSource(repo.root, name) {
			cover(name, filepath.Join(repo.root, name))
		}
	}
	if !inGit || !repo.tracks(agent.Dir) {
		coverTree(".", agent.Dir)
		state.Outside = []string{agent.Dir}
	}
	for _, path := range slices.Concat(agent.namedPaths(), repo.linkedCode(agent.Dir)) {
		target := realPath(path)
		if repo.tracks(target) || agent.mayBuild(target, repo.root) || slices.Contains(state.Outside, target) {
			continue
		}
		state.Outside = append(state.Outside, target)
		if isDir(target) {
			coverTree(fmt.Sprint("outside ", len(state.Outside)), target)
		} else {
			cover(fmt.Sprint("outside ", len(state.Outside)), target)
		}
	}
	if program := agent.installedProgram(); program != "" && !repo.tracks(program) && !agent.mayBuild(program, repo.root) {
		state.Outside = append(state.Outside, program)
		if filepath.IsAbs(program) {
			state.ProgramDigest, _ = record.Digest(program)
		}
	}
	if !inGit {
		state.Outside = nil
	}
	state.Edited = len(repo.edited) > 0
	state.Dirty = state.Edited || len(repo.untracked) > 0 || len(state.Outside) > 0

	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		fmt.Fprintf(sum, "%s %q\n", digests[name], name)
	}
	state.Digest = fmt.Sprintf("sha256:%x", sum.Sum(nil))
	state.Files = listFiles(cmp.Or(repo.root, agent.Dir), paths, digests)
	return state
}

// listFiles names each covered file once, by its path from root.
func listFiles(root string, paths, digests map[string]string) []record.File {
	var files []record.File
	for name, path := range paths {
		if relative, err := filepath.Rel(root, path); err == nil {
			path = relative
		}
		files = append(files, record.File{Path: filepath.ToSlash(path), Digest: digests[name]})
	}
	slices.SortFunc(files, func(a, b record.File) int { return cmp.Compare(a.Path, b.Path) })
	if files = slices.Compact(files); len(files) > mostListed {
		return nil
	}
	return files
}
