package trial

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/preflight/preflight/engine/record"
)

// The kernel tells only the agent of a write that it refused, so its words for that are looked for in what the agent printed.
var refusalWords = map[record.Isolation][]string{
	record.FullIsolation:    {"Read-only file system", "read-only file system", "readonly database"},
	record.PartialIsolation: {"Permission denied", "EACCES: permission denied", "readonly database"},
}

// Python and Node quote the path after the words. Shells and Go put it before them.
var (
	pathAfter  = regexp.MustCompile(`^[^'"]{0,20}['"]([^'"]+)['"]`)
	pathBefore = regexp.MustCompile(`([^\s'"‘’]+)['"’]?: $`)
)

func (e *execution) explainRefusedWrite(dir string) {
	for _, p := range e.record.Processes {
		for _, output := range []record.Output{p.Stdout, p.Stderr} {
			if advice := e.adviceOnRefusal(output.String(), dir); advice != "" {
				e.record.RefusedWrite = advice
			}
		}
	}
	// A service that dies as it starts leaves only a problem, with its last lines.
	for i, problem := range e.record.Problems {
		if advice := e.adviceOnRefusal(problem.Message, dir); advice != "" {
			e.record.Problems[i].Message += "\n" + advice
		}
	}
}

func (e *execution) adviceOnRefusal(text, dir string) string {
	const longestPath = 1024
	for _, words := range refusalWords[e.sandbox.Level] {
		at := strings.LastIndex(text, words)
		if at < 0 {
			continue
		}
		after, _, _ := strings.Cut(text[at+len(words):], "\n")
		match := pathAfter.FindStringSubmatch(after[:min(len(after), longestPath)])
		if match == nil {
			match = pathBefore.FindStringSubmatch(text[max(0, at-longestPath):at])
		}
		if match == nil {
			return `Isolation may have refused a write (` + words + `); to allow it, give the agent writable = ["FOLDER"]`
		}
		return fmt.Sprintf("Isolation seems to have refused a write to %s; to allow it, give the agent writable = [%q]", match[1], e.writableFor(match[1], dir))
	}
	return ""
}

// writableFor returns the nearest folder above the path that exists, as writable would name it.
func (e *execution) writableFor(path, dir string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	for path != filepath.Dir(path) {
		path = filepath.Dir(path)
		if _, err := os.Stat(path); err == nil {
			break
		}
	}
	if inSuite, err := filepath.Rel(e.config.Suite.Dir, path); err == nil && filepath.IsLocal(inSuite) {
		return inSuite
	}
	return path
}
