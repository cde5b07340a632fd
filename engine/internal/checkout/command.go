package checkout

import (
	"cmp"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// interpreter matches the programs that run code which they are given or find in the working folder, and are not the agent themselves.
var interpreter = regexp.MustCompile(`^(python|pypy|py|uv|poetry|pipenv|pdm|hatch|conda|uvicorn|gunicorn|hypercorn|flask|fastapi|langgraph|` +
	`node|nodejs|deno|bun|tsx|ts-node|npm|pnpm|yarn|go|cargo|java|mvn|gradle|dotnet|ruby|bundle|php|perl|elixir|mix|swift|` +
	`sh|bash|dash|zsh|pwsh|powershell|cmd|env|make|just)[0-9.]*(\.exe|\.cmd)?$`)

// withoutEnv returns the command that "env NAME=VALUE … command" runs, and any other as it is.
func withoutEnv(command []string) []string {
	if len(command) > 1 && filepath.Base(command[0]) == "env" {
		if i := slices.IndexFunc(command[1:], func(word string) bool { return !strings.Contains(word, "=") }); i >= 0 && !strings.HasPrefix(command[1+i], "-") {
			return command[1+i:]
		}
	}
	return command
}

// namedPaths returns the programs, scripts and folders of code that the agent is said to be made of.
func (a Agent) namedPaths() []string {
	var paths []string
	if len(a.Command) > 0 {
		paths = a.scripts(a.Command)
	}
	if a.isOwnProgram() && !a.isOnPath() {
		paths = append(paths, a.resolve(a.Command[0]))
	}
	if len(a.Build) > 0 {
		// The other files of a build may be what it writes.
		paths = append(paths, slices.DeleteFunc(a.scripts(a.Build), func(path string) bool { return !isCode(path) })...)
	}
	for _, file := range a.Files {
		if path := a.resolve(file); isFile(path) || isDir(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// isOwnProgram reports whether the command's program is the agent. One that is handed a script is its interpreter, whatever its name.
func (a Agent) isOwnProgram() bool {
	return len(a.Command) > 0 && !interpreter.MatchString(filepath.Base(a.Command[0])) &&
		(isCode(a.Command[0]) || !slices.ContainsFunc(a.scripts(a.Command), isCode))
}

func (a Agent) isOnPath() bool { return filepath.Base(a.Command[0]) == a.Command[0] }

// installedProgram returns the program on PATH that is the agent, if there is one. It is only a name if this machine lacks it.
func (a Agent) installedProgram() string {
	if !a.isOwnProgram() || !a.isOnPath() {
		return ""
	}
	for _, dir := range filepath.SplitList(a.Path) {
		if path, err := exec.LookPath(filepath.Join(a.resolve(dir), a.Command[0])); err == nil {
			return realPath(path)
		}
	}
	return a.Command[0]
}

// scripts returns the arguments that name code. Those that name data, such as a log, are no part of the agent.
func (a Agent) scripts(command []string) (paths []string) {
	// Until an interpreter has been given its script, that may be a folder, or a file with no extension.
	awaited := interpreter.MatchString(filepath.Base(command[0]))
	for at, word := range command[1:] {
		awaited = awaited && !slices.Contains([]string{"-c", "-e", "-m", "--"}, word)
		if path := a.resolve(word); isProgram(path) || awaited && word != "" && (isDir(path) && !isInstalled(path) || isFile(path) && filepath.Ext(path) == "") {
			// A folder after a flag is where the interpreter is to look, and the script is still to come.
			paths, awaited = append(paths, path), awaited && isDir(path) && strings.HasPrefix(command[at], "-")
			continue
		}
		// The word may be a line for a shell, or --flag=value.
		parts := strings.FieldsFunc(word, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;&|="'()`, r) })
		for i, part := range parts {
			if path := a.resolve(part); isProgram(path) || i > 0 && parts[i-1] == "cd" && isDir(path) {
				paths = append(paths, path)
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return isFile(path) && interpreter.MatchString(filepath.Base(path)) })
}

// mayBuild reports whether the agent's build may be what writes the file: it lies in the checkout, or the build is told to.
func (a Agent) mayBuild(path, root string) bool {
	named := slices.ContainsFunc(a.Build, func(word string) bool { return realPath(a.resolve(word)) == path })
	return len(a.Build) > 0 && (within(cmp.Or(root, a.Dir), path) || named && !isCode(path))
}

func (a Agent) resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(a.Dir, path)
}
