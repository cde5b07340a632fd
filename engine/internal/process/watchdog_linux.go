package process

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/preflight/preflight/engine/internal/process/isolation"
)

// The watchdog is this program, started once more to clean up after a runner that was killed.
//
// It knows the runner's descendants by their limit on file locks. Linux no longer
// enforces that limit, and a process inherits it through setsid, a cleared
// environment and the death of its parent, so it marks them all at no cost a trial.
const watchdogName = "preflight-watchdog"

func (o owner) mark() uint64 { return 1<<62 | uint64(o) }

var (
	watch = func() {}
	// lifeline is never written to. It closes when this process ends, however that comes about.
	lifeline io.Closer
)

// Supervise arranges for a watchdog, which starts with the first program or folder.
// In the watchdog, and in the processes that isolate agents, it never returns.
func Supervise() {
	isolation.Serve()
	if len(os.Args) != 3 || os.Args[0] != watchdogName {
		watch = sync.OnceFunc(startWatchdog)
		return
	}
	id, err := strconv.ParseUint(os.Args[1], 36, ownerBits)
	if err != nil {
		os.Exit(2)
	}
	signal.Ignore(syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	_, _ = io.Copy(io.Discard, os.Stdin)
	owner(id).cleanUp(os.Args[2])
	os.Exit(0)
}

// startWatchdog costs no run its start: without a watchdog, only a killed runner leaves anything behind.
func startWatchdog() {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_LOCKS, &limit) == nil {
		limit.Cur = self.mark()
		_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &limit)
	}
	temp, _ := filepath.Abs(os.TempDir())
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: []string{watchdogName, self.String(), temp}, Dir: "/", Env: []string{},
		// A group of its own lets it survive a kill of the runner's. In the runner's session, no sweep takes it for an orphan.
		SysProcAttr: &syscall.SysProcAttr{Setpgid: true},
	}
	var err error
	if lifeline, err = cmd.StdinPipe(); err == nil && cmd.Start() != nil {
		_ = lifeline.Close()
	}
}

func (o owner) cleanUp(temp string) {
	for patience := time.Now().Add(10 * time.Second); o.killAll() && time.Now().Before(patience); {
		time.Sleep(5 * time.Millisecond)
	}
	entries, _ := os.ReadDir(temp)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), o.prefix()) {
			(&Folder{root: filepath.Join(temp, entry.Name())}).Remove()
		}
	}
}

// killAll reports whether it found a process alive, which may have started another meanwhile.
func (o owner) killAll() (found bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() || !o.owns(pid) {
			continue
		}
		// The handle keeps to one process, so a number that is reused after the second look is not hit.
		process, _ := os.FindProcess(pid)
		if living := alive(pid); o.owns(pid) && process.Kill() == nil {
			found = found || living
		}
		_ = process.Release()
	}
	return found
}

func (o owner) owns(pid int) bool {
	var limit unix.Rlimit
	return unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && limit.Cur == o.mark()
}

func alive(pid int) bool {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err == nil && !bytes.HasPrefix(stat[bytes.LastIndexByte(stat, ')')+1:], []byte(" Z"))
}
