package isolation

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// inside is the keeper's own process. One thread takes Preflight's requests and starts the programs, which
// inherit its view, its seccomp filter and its limits on capabilities. The other threads have none of those.
type inside struct {
	preflight *peer
	scratch   string   // an empty folder to mount on
	base      *os.File // the mount namespace that each view starts from
	names     names
	pid       atomic.Int64            // of the running program, or 0
	network   atomic.Pointer[network] // of the latest program
}

// keep never returns. When process 1 ends, the kernel kills all else in its namespace.
func keep(scratch string) {
	runtime.LockOSThread()
	signal.Notify(make(chan os.Signal, 1), unix.SIGINT, unix.SIGTERM, unix.SIGHUP) // programs would inherit Ignore
	preflight, err := newPeer(os.NewFile(3, "preflight"))
	if err != nil {
		os.Exit(2)
	}
	k := &inside{preflight: preflight, scratch: scratch}
	requests := make(chan message, 16)
	go func() {
		preflight.receive(func(m message) { requests <- m })
		os.Exit(0)
	}()
	for {
		k.handle(<-requests)
	}
}

func (k *inside) handle(m message) {
	switch m.Op {
	case opPrepare:
		k.preflight.reply(m, nil, k.prepare())
	case opOpen:
		layers, err := openView(m.View, k.scratch)
		k.preflight.reply(m, layers, err)
	case opStart:
		k.preflight.reply(m, nil, k.start(m))
	case opSignal:
		if pid := k.pid.Load(); pid != 0 {
			_ = unix.Kill(-int(pid), syscall.Signal(m.Number))
		}
	case opCloseView:
		k.names.forget()
		if k.pid.Load() != 0 || unix.Setns(int(k.base.Fd()), unix.CLONE_NEWNS) != nil {
			os.Exit(2) // the next trial must inherit nothing
		}
	}
}

func (k *inside) prepare() (err error) {
	if err := prepareMounts(k.scratch); err != nil {
		return err
	}
	if k.base, err = os.Open("/proc/thread-self/ns/mnt"); err != nil {
		return err
	}
	if err := prepareInterface(); err != nil {
		return fmt.Errorf("cannot set up a network namespace: %w", err)
	}
	if err := k.names.listen(); err != nil {
		return err
	}
	calls, err := trapSocketCalls()
	if err != nil {
		return fmt.Errorf("cannot watch connections with seccomp: %w", err)
	}
	go calls.serve(func(c *socketCall) { k.network.Load().handle(c) })
	return withholdCapabilities()
}

// withholdCapabilities keeps this thread's capabilities from its children. Root's keep those that undo nothing here.
func withholdCapabilities() error {
	header, sets := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if err := unix.Capget(&header, &sets[0]); err != nil {
		return err
	}
	sets[0].Inheritable, sets[1].Inheritable = 0, 0 // which empties the ambient set too
	return errors.Join(
		unix.Capset(&header, &sets[0]),
		unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_SYS_ADMIN, 0, 0, 0),
		unix.Prctl(unix.PR_CAPBSET_DROP, unix.CAP_NET_ADMIN, 0, 0, 0),
	)
}

func (k *inside) start(m message) error {
	defer m.closeFiles()
	network := newNetwork(k.preflight, &k.names, m.Trusted)
	k.network.Store(network)
	attr := &syscall.ProcAttr{Dir: m.Program.Dir, Env: m.Program.Env, Sys: &syscall.SysProcAttr{Setsid: true, Setctty: m.Program.Terminal >= 0, Ctty: m.Program.Terminal}}
	for _, file := range m.files {
		attr.Files = append(attr.Files, file.Fd())
	}
	pid, err := syscall.ForkExec(m.Program.Path, m.Program.Args, attr)
	if err != nil {
		return err
	}
	k.pid.Store(int64(pid))
	go func() {
		code := reapAll(pid)
		k.pid.Store(0)
		network.close()
		_ = k.preflight.send(message{Op: opExited, Number: code})
	}()
	return nil
}

// reapAll waits for the program, kills all that it left, and returns its exit code.
func reapAll(program int) (code int) {
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, unix.WALL, nil); {
		case errors.Is(err, unix.ECHILD):
			return code
		case pid == program:
			if code = status.ExitStatus(); status.Signaled() {
				code = 128 + int(status.Signal())
			}
			// From process 1, this reaches the rest of its PID namespace and nothing else.
			if os.Getpid() == 1 {
				_ = unix.Kill(-1, unix.SIGKILL)
			}
		}
	}
}
