package starter

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kballard/go-shellquote"

	"github.com/preflight/preflight/cmd/preflight/internal/console"
	"github.com/preflight/preflight/cmd/preflight/internal/suitefile"
)

// An Init writes a first suite in Dir: one for the agent that Command starts, or else the example.
type Init struct {
	Streams console.Streams
	Dir     string
	Command []string
}

// Run never replaces a file.
func (i Init) Run(ctx context.Context) error {
	dir := i.Dir
	if err := CheckFolder(dir); err != nil {
		return err
	}
	if i.Command != nil {
		return i.writeOwn()
	}
	python, found := Python(ctx)
	if err := createAll(dir, Example(python)); err != nil {
		return err
	}
	if !found {
		fmt.Fprintln(i.Streams.Err, "warning: the starter's agent needs Python 3.8 or later, and there is no python3 on PATH that runs. "+
			"Install it first, or start from an agent of your own with: preflight init -- COMMAND")
	}
	_, err := fmt.Fprintf(i.Streams.Out, `Wrote suite.hcl, with a scenario in each of the six categories, and agent.py, a small refund agent.

Next:
  preflight run%[1]s
  preflight run%[1]s --var bug=blind_retry
  preflight explore%[1]s --only refund --var bug=forgetful

The first passes. The second switches a bug on, and catches it. The third finds one that no scenario covers.
`, suitefile.AsArgument(dir))
	return err
}

func (i Init) writeOwn() error {
	dir, command := i.Dir, Words(i.Command)
	_, missing := exec.LookPath(command[0])
	back, err := suitefile.PathBack(dir)
	if err != nil {
		return err
	}
	if err := createAll(dir, For(command, back)); err != nil {
		return err
	}
	if missing != nil {
		fmt.Fprintf(i.Streams.Err, "warning: cannot find a program %q to run; install or build it, or correct the command in suite.hcl\n", command[0])
	}
	_, err = fmt.Fprintf(i.Streams.Out, `Wrote suite.hcl, with your agent, one tool and one scenario. It fails until the agent calls that tool.

Next:
  1. Connect the agent: in its env block, give $(PREFLIGHT_MCP_URL) or $(PREFLIGHT_URL) the name that it reads.
  2. Put its own tools and a real request in place of the example's.
  3. preflight doctor%[1]s
  4. preflight run%[1]s
  5. preflight explore%[1]s
`, suitefile.AsArgument(dir))
	return err
}

// createAll writes all of the files or none.
func createAll(dir string, files []File) error {
	for i, file := range files {
		path := filepath.Join(dir, file.Name)
		err := suitefile.Create(path, file.Data)
		if err == nil {
			continue
		}
		for _, written := range files[:i] {
			_ = os.Remove(filepath.Join(dir, written.Name))
		}
		if errors.Is(err, os.ErrExist) {
			return fmt.Errorf("%s already exists, and nothing was written. Name a new folder, as in \"preflight init demo\", or start from your own agent with \"preflight init -- COMMAND\"", path)
		}
		return fmt.Errorf("cannot write the suite: %w; name another folder", err)
	}
	return nil
}

// CheckFolder returns an error unless a new suite can go in dir.
func CheckFolder(dir string) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() || err != nil && filepath.Ext(dir) == ".hcl" {
		return fmt.Errorf("%s is not a folder; name one for the suite, or put two dashes before your agent's command", dir)
	}
	if held := suitefile.List(dir); len(held) > 0 {
		return fmt.Errorf("%s already holds a suite (%s), and nothing was written. Run it with \"preflight run%s\", "+
			"add tools with --mcp or --openapi FILE, or name a new folder, as in \"preflight init acceptance\"",
			suitefile.DescribeDir(dir), filepath.Base(held[0]), suitefile.AsArgument(dir))
	}
	return nil
}

// Words splits a whole command that came in one pair of quotes, and returns any other as it is.
func Words(command []string) []string {
	_, missing := exec.LookPath(command[0])
	if _, absent := os.Stat(command[0]); missing != nil && absent != nil && len(command) == 1 {
		if words, err := shellquote.Split(command[0]); err == nil && len(words) > 1 {
			return words
		}
	}
	return command
}
