package door

import (
	"net"

	"golang.org/x/sys/unix"
)

// queueEmpty reports whether no connection waits to be accepted.
func queueEmpty(l *net.TCPListener) (empty bool) {
	if raw, err := l.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			empty = err == nil && ready == 0
		})
	}
	return empty
}
