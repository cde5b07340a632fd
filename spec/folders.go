package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/preflight/preflight/spec/internal/bounds"
)

// isSource leaves out the hidden twins that editors make of the files that they have open.
func isSource(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".hcl") && !strings.HasPrefix(name, ".")
}

// listFolder returns a folder's *.hcl files, and the subfolders in which people might keep more.
func listFolder(dir string) (files, folders []string, err error) {
	entries, err := os.ReadDir(dir)
	isRun := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "run.json" || e.Name() == "trials.jsonl" })
	for _, entry := range entries {
		name, path, isDir := entry.Name(), filepath.Join(dir, entry.Name()), entry.IsDir()
		if entry.Type() == fs.ModeSymlink {
			info, err := os.Stat(path)
			isDir = err == nil && info.IsDir()
		}
		if !isDir && isSource(name) {
			files = append(files, path)
		} else if isDir && !strings.HasPrefix(name, ".") && name != "node_modules" && (!isRun || name != "suite") {
			folders = append(folders, path)
		}
	}
	return files, folders, err
}

// walkFolders shows visit each folder from dir down with its *.hcl files, and goes deeper if it returns true.
// It follows links, but none that leads back up. The error is about the folders that it could not read.
func walkFolders(dir string, visit func(dir string, files []string) bool, above ...string) error {
	resolved := realPath(dir) + string(filepath.Separator)
	if slices.ContainsFunc(above, func(other string) bool {
		return strings.HasPrefix(other, filepath.Clean(resolved)+string(filepath.Separator))
	}) {
		return nil
	}
	files, folders, err := listFolder(dir)
	if visit(dir, files) {
		for _, folder := range folders {
			err = errors.Join(err, walkFolders(folder, visit, append(above, resolved)...))
		}
	}
	return err
}

// realPath is the same for every way of naming a file.
func realPath(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

var blockStart = regexp.MustCompile(`(?m)^[ \t]*(\w+)[ \t]*["{]`)

// blockTypes returns the types of the blocks in files that are not loaded. Of a broken file, it takes whatever looks like one.
func blockTypes(files ...string) map[string]bool {
	types := map[string]bool{}
	for _, file := range files {
		text, _ := readDecoded(file)
		source := []byte(lineEnds.Replace(string(text)) + "\n")
		if _, refusal := bounds.Outline(source, file); refusal == nil {
			if parsed, diags := hclsyntax.ParseConfig(source, file, hcl.InitialPos); !diags.HasErrors() {
				for _, block := range parsed.Body.(*hclsyntax.Body).Blocks {
					types[block.Type] = true
				}
				continue
			}
		}
		for _, match := range blockStart.FindAllSubmatch(source, -1) {
			types[string(match[1])] = true
		}
	}
	return types
}

// ownBlocks tell a suite's file from another program's, which may have variable and locals blocks too.
var ownBlocks = strings.Fields("suite secret state agent upstream model tool approver_role slack policy gate invariant scenario schedule")

// noteOtherFiles records what was left out of the folder by naming one file. A second suite block begins another suite.
func (l *loader) noteOtherFiles(named bool) {
	files, _, _ := listFolder(l.suite.Dir)
	for _, file := range l.untaken(files) {
		types := blockTypes(file)
		if slices.ContainsFunc(ownBlocks, func(kind string) bool { return types[kind] }) && (!named || !types["suite"]) {
			l.suite.OtherFiles = append(l.suite.OtherFiles, l.fromSuite(file))
		}
	}
}

func (l *loader) untaken(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return l.taken[realPath(file)] })
}

// strayFiles returns the files in subfolders whose scenarios or invariants nothing would load.
func (l *loader) strayFiles() (scenarios, invariants []string) {
	var suites []string
	// A folder that cannot be read, such as a database's, is no reason to refuse the suite.
	_ = walkFolders(l.suite.Dir, func(folder string, files []string) bool {
		if folder == l.suite.Dir {
			return true
		}
		left := l.untaken(files)
		if len(left) > 0 && len(left) == len(files) && isSuite(folder, blockTypes(left...)) {
			suites = append(suites, folder)
			return false
		}
		for _, file := range left {
			if types := blockTypes(file); types["scenario"] {
				scenarios = append(scenarios, file)
			} else if types["invariant"] {
				invariants = append(invariants, file)
			}
		}
		return true
	})
	for _, suite := range suites {
		if len(invariants) == 0 {
			break
		}
		for _, theirs := range SourceFiles(suite) {
			invariants = slices.DeleteFunc(invariants, func(file string) bool { return realPath(file) == realPath(theirs) })
		}
	}
	return scenarios, invariants
}

// refuseStrays reports files that the author may believe to be part of the suite.
func (l *loader) refuseStrays(dir string, include []string) {
	scenarios, invariants := l.strayFiles()
	what, strays := "scenarios", slices.Concat(scenarios, invariants)
	if len(strays) == 0 {
		return
	} else if len(scenarios) == 0 {
		what = "invariants"
	} else if len(invariants) > 0 {
		what = "scenarios or invariants"
	}
	var patterns []any
	for i := range strays {
		strays[i] = l.fromSuite(strays[i])
	}
	for _, file := range strays {
		top, _, _ := strings.Cut(file, "/")
		if pattern := globMeta.ReplaceAllString(top, `\$0`) + "/**"; !slices.Contains(include, pattern) {
			include = append(include, pattern)
		}
	}
	for _, pattern := range include {
		patterns = append(patterns, pattern)
	}
	summary := filepath.Join(dir, strays[0]) + " holds " + what + " that would not run"
	if len(strays) > 1 {
		summary = fmt.Sprintf("%s and %d more hold %s that would not run", filepath.Join(dir, strays[0]), len(strays)-1, what)
	}
	l.failNowhere(summary, "Subfolders are loaded only if they are included. In a suite \"name\" { … } block, write:\n  include = %s\n"+
		"Or, if the folder is a suite of its own, give it a suite block.", Literal(patterns))
}

// isSuite reports whether a folder stands by itself. An agent alone does not show that: it may be one more for the suite above.
func isSuite(folder string, types map[string]bool) bool {
	if types["suite"] || types["agent"] && (types["tool"] || types["upstream"]) {
		return true
	} else if !types["agent"] {
		return false
	}
	l := newLoader(folder, Options{})
	l.ownFilesOnly = true
	_, err := l.load(folder, Options{})
	return err == nil
}
