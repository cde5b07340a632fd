package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

var scriptTypes = []string{".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".php"}

var interpreters = []string{"python", "python3", "py", "node", "bun", "tsx", "sh", "bash", "ruby", "perl", "php"}

// Check says what would keep the command from starting, without starting it.
func Check(command Command) error {
	path, err := locate(command)
	if err != nil {
		return err
	}
	if _, err := exec.LookPath(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("there is no program %s; build it, or correct the command", path)
	} else if err != nil {
		return fmt.Errorf("%s is not executable; run chmod +x on it, or put its interpreter first", path)
	}
	// Only an interpreter's first argument is sure to be a file that must exist.
	if args := command.Args; len(args) > 1 && slices.Contains(interpreters, filepath.Base(args[0])) && slices.Contains(scriptTypes, filepath.Ext(args[1])) {
		if _, err := os.Stat(inDir(command.Dir, args[1])); err != nil {
			return fmt.Errorf("there is no %s in %s; correct the command or its dir", args[1], command.Dir)
		}
	}
	return nil
}
