package checkout

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
)

// A repository is a git checkout. The zero repository tracks nothing.
type repository struct {
	root, commit string
	// These are paths from the root. What Preflight writes itself is not among the untracked.
	edited, untracked []string
}

func git(dir string, args ...string) (string, error) {
	output, err := exec.Command("git", append([]string{"--no-optional-locks", "--literal-pathspecs", "-C", dir}, args...)...).Output()
	return string(output), err
}

// openRepository reads the checkout that holds dir, if there is one and it has a commit.
func openRepository(dir string) (repository, bool) {
	head, err := git(dir, "rev-parse", "HEAD", "--show-toplevel")
	if err != nil {
		return repository{}, false
	}
	status, err := git(dir, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
	if err != nil {
		return repository{}, false
	}
	commit, root, _ := strings.Cut(strings.TrimSuffix(head, "\n"), "\n")
	repo, runs := repository{root: realPath(root), commit: commit}, record.RunFiles{}
	for entry := range strings.SplitSeq(status, "\x00") {
		if name, isNew := strings.CutPrefix(entry, "?? "); isNew && !isByproduct(name) && !runs.Has(repo.root, name) {
			repo.untracked = append(repo.untracked, name)
		} else if !isNew && entry != "" {
			repo.edited = append(repo.edited, entry[len("XY "):])
		}
	}
	return repo, true
}

// isByproduct reports whether running suites leaves such a file, outside the folder of any one run.
func isByproduct(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return part == ".preflight" || part == "__pycache__" || strings.HasPrefix(part, ".history.db") || strings.HasPrefix(part, ".serve.")
	})
}

// tracks reports whether git tracks the file, or anything in the folder.
func (r repository) tracks(path string) bool {
	if !within(r.root, path) {
		return false
	}
	names, _ := git(r.root, "ls-files", "--recurse-submodules", "--", path)
	return names != ""
}

// linkedCode returns the tracked links under dir that lead to code. A commit holds the link, and not what it leads to.
func (r repository) linkedCode(dir string) (links []string) {
	if r.root == "" {
		return nil
	}
	const linkMode = "120000 "
	entries, _ := git(dir, "ls-files", "-z", "--stage")
	for entry := range strings.SplitSeq(entries, "\x00") {
		if _, name, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, linkMode) {
			path := filepath.Join(dir, name)
			if isCode(name) && isFile(path) || isDir(path) && slices.ContainsFunc(sourcesUnder(realPath(path)), isCode) {
				links = append(links, path)
			}
		}
	}
	return links
}
