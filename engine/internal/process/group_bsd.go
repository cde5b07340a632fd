//go:build unix && !linux

package process

import (
	"os"
	"os/exec"
	"syscall"
)

func startGroup(cmd *exec.Cmd, stdinIsItsTerminal bool) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: stdinIsItsTerminal}
	return cmd.Start()
}

// endGroup cannot reach a child that left the process group: only Linux hands orphans back.
func endGroup(p *os.Process, _ string) { killGroup(p) }
