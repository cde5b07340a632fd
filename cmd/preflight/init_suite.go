package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/preflight/preflight/cmd/preflight/internal/starter"
	"github.com/preflight/preflight/reports/terminal"
)

// startSuite writes the starter, or a first suite for the command that follows the dashes.
func (f *initFlags) startSuite(cmd *cobra.Command, args []string) error {
	var command []string
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		if args, command = args[:dash], args[dash:]; len(command) == 0 || command[0] == "" {
			return errors.New("put your agent's command after the dashes, as in: preflight init -- python3 agent.py")
		}
	}
	switch {
	case len(args) > 1:
		return errors.New("put two dashes before your agent's command, as in: preflight init -- python3 agent.py")
	case len(args) == 1 && f.out != "":
		return errors.New("name the folder once, with or without --out")
	case len(f.headers)+len(f.passEnv) > 0:
		return errors.New("--header and --pass-env are for the server of --mcp or --openapi; an agent's variables go in its block")
	}
	dir := cmp.Or(f.out, pathIn(args))
	if info, err := os.Stat(dir); err == nil && !info.IsDir() || err != nil && filepath.Ext(dir) == ".hcl" {
		return fmt.Errorf("%s is not a folder; name one for the suite, or put two dashes before your agent's command", dir)
	}
	if held := hclFiles(dir); len(held) > 0 {
		return fmt.Errorf("%s already holds a suite (%s), and nothing was written. Run it with \"preflight run%s\", "+
			"add tools with --mcp or --openapi FILE, or name a new folder, as in \"preflight init acceptance\"",
			describeDir(dir), filepath.Base(held[0]), asArgument(dir))
	}
	if command != nil {
		return startOwn(cmd, dir, command)
	}
	python, found := starter.Python(cmd.Context())
	if err := createAll(dir, starter.Example(python)); err != nil {
		return err
	}
	if !found {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning: the starter's agent needs Python 3.8 or later, and there is no python3 on PATH that runs. "+
			"Install it first, or start from an agent of your own with: preflight init -- COMMAND")
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), `Wrote suite.hcl, with a scenario in each of the six categories, and agent.py, a small refund agent.

Next:
  preflight run%[1]s
  preflight run%[1]s --var bug=blind_retry
  preflight explore%[1]s --only refund --var bug=forgetful

The first passes. The second switches a bug on, and catches it. The third finds one that no scenario covers.
`, asArgument(dir))
	return err
}

func startOwn(cmd *cobra.Command, dir string, command []string) error {
	_, missing := exec.LookPath(command[0])
	if _, absent := os.Stat(command[0]); missing != nil && absent != nil && len(command) == 1 {
		// A whole command may come in one pair of quotes.
		if words, err := shellquote.Split(command[0]); err == nil && len(words) > 1 {
			command = words
			_, missing = exec.LookPath(command[0])
		}
	}
	// A suite runs its commands in its own folder, which need not be this one.
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	back := ""
	if folder, _ := filepath.Abs(dir); folder != here {
		back, _ = filepath.Rel(folder, here)
		back = filepath.ToSlash(cmp.Or(back, here))
	}
	if err := createAll(dir, starter.For(command, back)); err != nil {
		return err
	}
	if missing != nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: cannot find a program %q to run; install or build it, or correct the command in suite.hcl\n", command[0])
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), `Wrote suite.hcl, with your agent, one tool and one scenario. It fails until the agent calls that tool.

Next:
  1. Connect the agent: in its env block, give $(PREFLIGHT_MCP_URL) or $(PREFLIGHT_URL) the name that it reads.
  2. Put its own tools and a real request in place of the example's.
  3. preflight doctor%[1]s
  4. preflight run%[1]s
  5. preflight explore%[1]s
`, asArgument(dir))
	return err
}

// createAll writes all of the files or none.
func createAll(dir string, files []starter.File) error {
	for i, file := range files {
		path := filepath.Join(dir, file.Name)
		err := createFile(path, file.Data)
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

func describeDir(dir string) string {
	if filepath.Clean(dir) == "." {
		return "this folder"
	}
	return dir
}

// asArgument returns a suite's path as it follows a command's name: with a space, or not at all.
func asArgument(path string) string {
	if path = filepath.Clean(path); path == "." {
		return ""
	} else if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	return " " + terminal.Clean(shellquote.Join(filepath.ToSlash(path)))
}
