package isolation

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

var auditArchitectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}

// socketCalls is the descriptor on which the kernel announces the calls that the filter holds.
type socketCalls uintptr

// trapSocketCalls holds each connect, listen, and sendto with an address, of this thread's children.
func trapSocketCalls() (socketCalls, error) {
	architecture, known := auditArchitectures[runtime.GOARCH]
	if !known {
		return 0, fmt.Errorf("there is no filter for %s", runtime.GOARCH)
	}
	const (
		load, ifEqual, answer                = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
		atNumber, atArchitecture, atSixthArg = 0, 4, 56
	)
	// Jt and Jf count the instructions to skip.
	filter := []unix.SockFilter{
		{Code: load, K: atArchitecture},
		{Code: ifEqual, K: architecture, Jf: 8},
		{Code: load, K: atNumber},
		{Code: ifEqual, K: unix.SYS_CONNECT, Jt: 5},
		{Code: ifEqual, K: unix.SYS_LISTEN, Jt: 4},
		{Code: ifEqual, K: unix.SYS_IO_URING_SETUP, Jt: 5}, // which would connect unannounced
		{Code: ifEqual, K: unix.SYS_SENDTO, Jf: 3},
		{Code: load, K: atSixthArg},
		{Code: ifEqual, K: 0, Jt: 1},
		{Code: answer, K: unix.SECCOMP_RET_USER_NOTIF},
		{Code: answer, K: unix.SECCOMP_RET_ALLOW},
		{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// Without WAIT_KILLABLE_RECV, a signal restarts a call that is being handled, and it dials twice.
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, errno
	}
	return socketCalls(fd), nil
}

// notification and response are the kernel's seccomp_notif and seccomp_notif_resp.
type notification struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

type response struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// A socketCall is held until it is resumed or refused.
type socketCall struct {
	notification
	calls    socketCalls
	answered bool
}

// serve resumes each call that its handler has not answered.
func (s socketCalls) serve(handle func(*socketCall)) {
	for {
		c := &socketCall{calls: s}
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(s), unix.SECCOMP_IOCTL_NOTIF_RECV, uintptr(unsafe.Pointer(&c.notification))); errno {
		case 0:
			go func() {
				handle(c)
				_ = c.resume()
			}()
		case unix.EINTR, unix.ENOENT: // the caller was interrupted
		default:
			os.Exit(2)
		}
	}
}

// resume fails if the caller has died.
func (c *socketCall) resume() error {
	return c.answer(response{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE})
}

func (c *socketCall) refuse(why error) {
	errno, ok := errors.AsType[unix.Errno](why)
	if !ok {
		errno = unix.EIO
	}
	_ = c.answer(response{id: c.id, errno: -int32(errno)})
}

func (c *socketCall) answer(r response) error {
	for !c.answered {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(c.calls), unix.SECCOMP_IOCTL_NOTIF_SEND, uintptr(unsafe.Pointer(&r)))
		c.answered = errno != unix.EINTR
		if c.answered && errno != 0 {
			return errno
		}
	}
	return nil
}

// destination reads the call's address: an IP address, the path of a Unix socket, or neither.
func (c *socketCall) destination() (address netip.AddrPort, path string, err error) {
	at, size := c.args[1], c.args[2]
	if c.number == unix.SYS_SENDTO {
		at, size = c.args[4], c.args[5]
	}
	raw := make([]byte, unix.SizeofSockaddrAny)
	local := unix.Iovec{Base: &raw[0]}
	local.SetLen(len(raw))
	remote := unix.RemoteIovec{Base: uintptr(at), Len: int(min(uint32(size), unix.SizeofSockaddrAny))}
	if at == 0 || remote.Len == 0 {
		return address, "", nil
	}
	if _, err := unix.ProcessVMReadv(int(c.thread), []unix.Iovec{local}, []unix.RemoteIovec{remote}, 0); err != nil {
		return address, "", err
	}
	switch port := binary.BigEndian.Uint16(raw[2:]); binary.NativeEndian.Uint16(raw) {
	case unix.AF_INET:
		address = netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), port)
	case unix.AF_INET6:
		address = netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), port)
	case unix.AF_UNIX:
		path = unix.ByteSliceToString(raw[2:]) // empty for an abstract one, which the network namespace confines
	}
	return address, path, nil
}

func (c *socketCall) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", c.thread, name) }

// withSocket lends a copy of the caller's socket.
func (c *socketCall) withSocket(use func(socket int)) error {
	status, err := os.ReadFile(c.proc("status"))
	if err != nil {
		return err
	}
	_, rest, _ := strings.Cut(string(status), "\nTgid:\t")
	field, _, _ := strings.Cut(rest, "\n")
	pid, _ := strconv.Atoi(field)
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return err
	}
	defer unix.Close(process)
	socket, err := unix.PidfdGetfd(process, int(int32(c.args[0])), 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	use(socket)
	return nil
}
