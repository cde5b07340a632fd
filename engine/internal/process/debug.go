package process

import (
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Debug is how a person follows an agent's program.
type Debug struct {
	// Terminal, if not nil, is the program's /dev/tty. Its stdin stays what it is in any run.
	Terminal *os.File
	// Output returns a writer for a copy of one of its streams.
	Output func() io.WriteCloser
	// Elsewhere, if set, has the person start the command. The channel gives its exit code, and abandon says that nobody waits for that.
	Elsewhere func(command Command, stdout string) (exited <-chan int, abandon func())
	// StdoutFile is where the person may save the output of a command that is started elsewhere.
	StdoutFile string
}

// terminal returns the file that is to be the program's controlling terminal, unless that is its stdin.
func (c Command) terminal() []*os.File {
	if c.Debug == nil || c.Debug.Terminal == nil || c.onTerminal() {
		return nil
	}
	return []*os.File{c.Debug.Terminal}
}

// controllingTerminal returns the number of the program's descriptor that is one, or nil.
func (c Command) controllingTerminal() *int {
	const stdin, afterStderr = 0, 3
	if c.onTerminal() {
		return new(stdin)
	} else if c.terminal() != nil {
		return new(afterStderr)
	}
	return nil
}

// An awaitedChild is a program that a person starts.
type awaitedChild struct {
	exited     <-chan int
	abandon    func()
	stdoutFile string
	stdout     *os.File
}

func awaitChild(command Command, stdout *os.File) child {
	c := awaitedChild{stdoutFile: command.Debug.StdoutFile, stdout: stdout}
	c.exited, c.abandon = command.Debug.Elsewhere(command, c.stdoutFile)
	return c
}

func (c awaitedChild) Terminate() { c.abandon() }
func (c awaitedChild) Kill()      { c.abandon() }
func (awaitedChild) Sweep()       {}

func (c awaitedChild) Wait() int {
	defer c.stdout.Close()
	code := <-c.exited
	if saved, err := os.Open(c.stdoutFile); err == nil {
		_, _ = io.Copy(c.stdout, saved)
		_, _ = saved.Close(), os.Remove(c.stdoutFile)
	}
	return code
}

// pdbrc has Python's debugger, which reads that file in HOME, talk to the terminal and leave stdin and stdout to the agent.
const pdbrc = `!exec("import pdb, sys\nframe = sys._getframe()\nwhile not isinstance(frame.f_locals.get('self'), pdb.Pdb): frame = frame.f_back\n` +
	`debugger = frame.f_locals['self']\ndebugger.stdin, debugger.stdout, debugger.use_rawinput = open('/dev/tty'), open('/dev/tty', 'w', 1), False", {})
`

// LeadPdbToTerminal makes breakpoint() work in the folder's agents.
func (f *Folder) LeadPdbToTerminal() error {
	return os.WriteFile(filepath.Join(f.Home, ".pdbrc"), []byte(pdbrc), 0o600)
}

// Keep gives the folder a name that nothing cleans up, and returns that.
func (f *Folder) Keep() (string, error) {
	kept := filepath.Join(filepath.Dir(f.root), "preflight-debug-"+strings.ToLower(rand.Text()[:8]))
	return kept, os.Rename(f.root, kept)
}

func (p *Process) alsoShown(command Command, watcher io.Writer) io.Writer {
	if command.Debug == nil {
		return watcher
	}
	shown := command.Debug.Output()
	p.copies = append(p.copies, shown)
	return io.MultiWriter(watcher, shown)
}
