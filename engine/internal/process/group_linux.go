package process

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// A child can leave its process group, but not its ancestors: as a subreaper,
// this process inherits every orphan below it and can end them.
var (
	adoptOrphans = sync.OnceFunc(func() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) })
	// starting keeps a sweep from taking a process that is not yet in running for an orphan.
	starting sync.RWMutex
	running  sync.Map    // by pid
	strayed  atomic.Bool // the last sweep left an orphan alive
)

// startGroup gives the command a session of its own, which also keeps it from the approver's terminal.
func startGroup(cmd *exec.Cmd, terminal *int) error {
	adoptOrphans()
	watch()
	// Pdeathsig serves where there is no watchdog. It comes when the starting thread ends, which in Go
	// takes a goroutine that exits while locked to it; Preflight has none.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: terminal != nil, Ctty: *cmp.Or(terminal, new(0)), Pdeathsig: syscall.SIGKILL}
	starting.RLock()
	defer starting.RUnlock()
	err := cmd.Start()
	if err == nil {
		running.Store(cmd.Process.Pid, true)
	}
	return err
}

// endGroup kills what an ended process left behind.
func endGroup(p *os.Process, marker string) {
	killGroup(p)
	for reap(-p.Pid, 0) {
	}
	running.Delete(p.Pid)
	if len(orphans()) == 0 && !strayed.Load() {
		return // as nearly always, and no other trial's start has had to wait
	}
	starting.Lock()
	defer starting.Unlock()
	// Killing an orphan makes orphans of its children.
	for sweep(marker) {
	}
	strayed.Store(len(orphans()) > 0)
}

// straysAlive reports whether a process may have outlived its trial.
func straysAlive() bool { return strayed.Load() }

// sweep kills the orphans that carry the marker. One that cleared its
// environment could be anyone's, so it goes when nothing else is running.
func sweep(marker string) (killed bool) {
	alone := true
	running.Range(func(_, _ any) bool { alone = false; return false })
	for _, pid := range orphans() {
		environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
		if alone || marker != "" && bytes.Contains(environ, []byte(marker+"\x00")) {
			killed = syscall.Kill(pid, syscall.SIGKILL) == nil && reap(pid, 0) || killed
		} else {
			killed = reap(pid, syscall.WNOHANG) || killed
		}
	}
	return killed
}

// orphans may include a process that is just being started, unless starting is locked.
func orphans() (pids []int) {
	// The kernel gives orphans to the first thread.
	children, _ := os.ReadFile(fmt.Sprintf("/proc/self/task/%d/children", os.Getpid()))
	for field := range strings.FieldsSeq(string(children)) {
		pid, _ := strconv.Atoi(field)
		if _, started := running.Load(pid); !started && !sameSession(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// sameSession tells a child that was started some other way, and is not ours to end.
func sameSession(pid int) bool {
	theirs, _ := unix.Getsid(pid)
	ours, _ := unix.Getsid(0)
	return theirs == ours
}

func reap(pid, options int) bool {
	for {
		reaped, err := syscall.Wait4(pid, nil, options, nil)
		if !errors.Is(err, syscall.EINTR) {
			return reaped > 0
		}
	}
}
