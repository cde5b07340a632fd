//go:build unix && !linux

package process

import (
	"cmp"
	"os"
	"os/exec"
	"syscall"
)

func startGroup(cmd *exec.Cmd, terminal *int) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: terminal != nil, Ctty: *cmp.Or(terminal, new(0))}
	return cmd.Start()
}

// endGroup cannot reach a child that left the process group: only Linux hands orphans back.
func endGroup(p *os.Process, _ string) { killGroup(p) }
