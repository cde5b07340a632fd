package isolation

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Keeper is Preflight's handle on one set of namespaces. It has one view open, and one program running, at a time.
// It ends, with all that it started and mounted, when Preflight does.
type Keeper struct {
	cmd      *exec.Cmd
	peer     *peer
	scratch  string
	layers   *os.File // of the open view
	outbound atomic.Pointer[Outbound]
	exited   chan int
}

// StartKeeper starts a keeper, or says what the machine refused. Its empty folder's name begins with the prefix.
func StartKeeper(prefix string) (_ *Keeper, err error) {
	if !served {
		return nil, errNotServed
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(pair[1]), "keeper")
	defer theirs.Close()
	k := &Keeper{exited: make(chan int, 1)}
	if k.peer, err = newPeer(os.NewFile(uintptr(pair[0]), "keeper")); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			k.Close()
		}
	}()
	if k.scratch, err = os.MkdirTemp("", prefix); err != nil {
		return nil, err
	}
	scratch, err := Resolve(k.scratch)
	if err != nil {
		return nil, err
	}
	k.cmd = &exec.Cmd{
		Path: self, Args: []string{keeperName, scratch}, Dir: "/", Env: []string{"GOMAXPROCS=2"},
		Stderr: os.Stderr, ExtraFiles: []*os.File{theirs}, SysProcAttr: namespaces(),
	}
	if err := k.cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot make a user namespace: %w", err)
	}
	_ = theirs.Close() // or the keeper's death would go unnoticed
	go k.peer.receive(k.handle)
	if _, err := k.peer.call(message{Op: opPrepare}); err != nil {
		return nil, err
	}
	return k, nil
}

func namespaces() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC,
		Setpgid:     true, // Ctrl-C is for Preflight, which ends the agent itself
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		AmbientCaps: []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_SYS_CHROOT, unix.CAP_SYS_PTRACE, unix.CAP_SETPCAP, unix.CAP_NET_ADMIN,
			unix.CAP_NET_BIND_SERVICE, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN,
		},
	}
	if os.Geteuid() == 0 { // root's agent still reads the files of every owner
		setgroups, _ := os.ReadFile("/proc/self/setgroups")
		attr.UidMappings, attr.GidMappings = everyID("/proc/self/uid_map"), everyID("/proc/self/gid_map")
		attr.GidMappingsEnableSetgroups = strings.HasPrefix(string(setgroups), "allow")
	}
	return attr
}

// everyID maps each id that this process knows to itself.
func everyID(path string) (ids []syscall.SysProcIDMap) {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ids = append(ids, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ids
}

// Open gives the next programs a new view, and returns a layer for each private folder.
func (k *Keeper) Open(view View) ([]Layer, error) {
	reply, err := k.peer.call(message{Op: opOpen, View: view})
	if err != nil {
		return nil, err
	}
	k.layers = reply.files[0]
	var layers []Layer
	for i, folder := range view.Private {
		layers = append(layers, Layer{Folder: folder, Upper: upperOf(k.layers, i)})
	}
	return layers, nil
}

// Start starts a program with those streams, the standard ones first. Without outbound, it is trusted with the network and Unix sockets.
func (k *Keeper) Start(program Program, streams []*os.File, outbound *Outbound) error {
	k.outbound.Store(outbound)
	_, err := k.peer.call(message{Op: opStart, Program: program, Trusted: outbound == nil, files: streams})
	return err
}

// Wait returns the program's exit code, once its children are dead and all that they sent has been handed on.
func (k *Keeper) Wait() int {
	select {
	case code := <-k.exited:
		return code
	case <-k.peer.gone:
		return 128 + int(unix.SIGKILL)
	}
}

// Terminate asks the program's process group to end.
func (k *Keeper) Terminate() { _ = k.peer.send(message{Op: opSignal, Number: int(unix.SIGTERM)}) }

// Kill ends the program without warning.
func (k *Keeper) Kill() { _ = k.peer.send(message{Op: opSignal, Number: int(unix.SIGKILL)}) }

// CloseView discards the view and its layers. After an error, the keeper is of no further use.
func (k *Keeper) CloseView() error {
	k.outbound.Store(nil)
	_ = k.layers.Close()
	return k.peer.send(message{Op: opCloseView})
}

// Close ends the keeper.
func (k *Keeper) Close() {
	_ = k.peer.conn.Close()
	if k.cmd != nil && k.cmd.Process != nil {
		_ = k.cmd.Process.Kill()
		_ = k.cmd.Wait()
	}
	_ = os.Remove(k.scratch)
}

// handle does for the keeper what takes the user's own network.
func (k *Keeper) handle(m message) {
	switch m.Op {
	case opExited:
		k.exited <- m.Number
	case opConnection:
		k.handOver(m)
	case opDial, opListen:
		go func() {
			if outbound := k.outbound.Load(); m.Op == opDial && outbound != nil && !outbound.ReachesLoopback(m.Number) {
				k.peer.reply(m, nil, unix.ECONNREFUSED)
				return
			}
			socket, err := openSocket(m.Op, net.JoinHostPort(m.Host, strconv.Itoa(m.Number)))
			k.peer.reply(m, socket, err)
		}()
	}
}

func (k *Keeper) handOver(m message) {
	outbound := k.outbound.Load()
	if outbound == nil {
		m.closeFiles()
		return
	}
	if len(m.files) > 0 {
		if conn, err := connOf(m.files[0]); err == nil {
			outbound.Take(conn, m.Host, m.Number)
			return
		}
	}
	// The attempt is still told of, as a connection that was closed at once.
	conn, other := net.Pipe()
	_ = other.Close()
	outbound.Take(conn, m.Host, m.Number)
}

func openSocket(op operation, address string) (*os.File, error) {
	if op == opListen {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		return listener.(*net.TCPListener).File()
	}
	conn, err := net.DialTimeout("tcp", address, 30*time.Second)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.(*net.TCPConn).File()
}
