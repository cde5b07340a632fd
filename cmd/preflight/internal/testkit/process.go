package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A Process is a program that a test started, whose output can be read while it runs.
type Process struct {
	Cmd *exec.Cmd
	t   testing.TB
	log string
}

// Spawn starts a program in dir, with env added. It is killed when the test ends.
func Spawn(t testing.TB, dir string, env []string, program string, args ...string) *Process {
	t.Helper()
	touchSources()
	p := &Process{exec.Command(program, args...), t, filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(p.log)
	Must(t, err)
	defer log.Close()
	p.Cmd.Dir, p.Cmd.Env, p.Cmd.Stdout, p.Cmd.Stderr = dir, append(os.Environ(), env...), log, log
	Must(t, p.Cmd.Start())
	t.Cleanup(func() {
		if p.Kill(); t.Failed() {
			output := p.Output()
			t.Logf("%v printed:\n%s", p.Cmd.Args, output[max(0, len(output)-5000):])
		}
	})
	return p
}

// Output returns both streams so far.
func (p *Process) Output() string { return Read(p.log) }

// Await waits until the text has been printed that many times.
func (p *Process) Await(text string, times int) {
	p.t.Helper()
	Eventually(p.t, fmt.Sprintf("it has printed %q %d times", text, times), func() bool { return strings.Count(p.Output(), text) >= times })
}

// Wait fails the test unless the program exits with the code and has printed every text. It returns the output.
func (p *Process) Wait(exit int, texts ...string) string {
	p.t.Helper()
	defer time.AfterFunc(2*time.Minute, func() { _ = p.Cmd.Process.Kill() }).Stop()
	_ = p.Cmd.Wait()
	if got := p.Cmd.ProcessState.ExitCode(); got != exit {
		p.t.Fatalf("%v: exit %d, want %d", p.Cmd.Args, got, exit)
	}
	Contains(p.t, p.Output(), texts...)
	return p.Output()
}

// Signal sends the signal, and returns p so that a Wait can follow.
func (p *Process) Signal(signal os.Signal) *Process {
	p.t.Helper()
	Must(p.t, p.Cmd.Process.Signal(signal))
	return p
}

// Kill ends the program if it still runs.
func (p *Process) Kill() {
	_ = p.Cmd.Process.Kill()
	_ = p.Cmd.Wait()
}

// Read returns a file's text, or nothing if there is no such file yet.
func Read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}
