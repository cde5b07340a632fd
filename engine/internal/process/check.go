package process

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// ErrMissing says that a file which a command names is not there, or not yet.
var ErrMissing = errors.New("does not exist")

var scriptTypes = []string{".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".php"}

var interpreters = []string{"python", "python3", "py", "node", "bun", "tsx", "sh", "bash", "ruby", "perl", "php"}

// Check says what would keep the command from starting, without starting it.
func Check(command Command) error {
	path, err := locate(command)
	if err != nil {
		return err
	}
	if _, err := exec.LookPath(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%s %w; build it, or correct the command", path, ErrMissing)
	} else if err != nil {
		return fmt.Errorf("%s is not executable; run chmod +x on it, or put its interpreter first", path)
	}
	// Only an interpreter's first argument is sure to be a file that must exist.
	if args := command.Args; len(args) > 1 && slices.Contains(interpreters, filepath.Base(args[0])) && slices.Contains(scriptTypes, filepath.Ext(args[1])) {
		if _, err := os.Stat(inDir(command.Dir, args[1])); err != nil {
			return fmt.Errorf("%s %w; correct the command or its dir", inDir(command.Dir, args[1]), ErrMissing)
		}
	}
	return nil
}
