// Package starter holds the first suites that preflight init writes, and what to try after them.
package starter

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"os/exec"
	"time"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/preflight/preflight/spec"
)

var (
	//go:embed files/suite.hcl
	suite []byte
	//go:embed files/agent.py
	agent []byte
	//go:embed files/own.hcl
	own []byte
)

// A File is one to write in the suite's folder.
type File struct {
	Name string
	Data []byte
}

// Example returns a suite with all six categories, and the agent that passes it.
func Example(python string) []File {
	return []File{{"suite.hcl", bytes.Replace(suite, []byte(`"python3"`), []byte(spec.Literal(python)), 1)}, {"agent.py", agent}}
}

// For returns a suite for the user's own agent. Dir, if not empty, is where it runs, from the suite's folder.
func For(command []string, dir string) []File {
	words := make([]any, len(command))
	for i, word := range command {
		words[i] = word
	}
	text := spec.Literal(words)
	if dir != "" {
		text += "\ndir = " + spec.Literal(dir)
	}
	return []File{{"suite.hcl", hclwrite.Format(bytes.Replace(own, []byte(`["COMMAND"]`), []byte(text), 1))}}
}

// Python returns the name of an interpreter for the example's agent, or the usual name and false.
// Each is tried, as macOS and Windows put stand-ins on PATH that only offer to install it.
func Python(ctx context.Context) (name string, found bool) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for _, name := range []string{"python3", "python", "py"} {
		if exec.CommandContext(ctx, name, "-c", "import sys; sys.exit(sys.version_info < (3, 8))").Run() == nil {
			return name, true
		}
	}
	return "python3", false
}

// Next says what to try after a run of the example, and is empty for any other suite.
// Path is the suite's as a command takes it, with its leading space.
func Next(s *spec.Suite, path string, passed bool) string {
	if s.Name != "starter" || s.Agents["support"] == nil {
		return ""
	}
	switch bug := s.Vars["bug"]; {
	case bug == "none" && passed:
		return fmt.Sprintf("\nNext, switch a bug on in the agent, and see it caught:\n  preflight run%s --var bug=blind_retry\n", path)
	case bug == "blind_retry" && !passed, bug == "forgetful" && passed:
		return fmt.Sprintf("\nNext, find a bug that no scenario covers, by breaking every call in turn:\n  preflight explore%s --only refund --var bug=forgetful\n\n"+
			"Then start from your own agent, in its folder:\n  preflight init --observe --input TASK -- COMMAND\n", path)
	}
	return ""
}
