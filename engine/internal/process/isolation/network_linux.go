package isolation

import (
	"context"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// A network joins one program and its children to the world outside their namespace.
type network struct {
	preflight *peer
	names     *names
	trusted   bool
	ended     atomic.Bool     // every process is dead
	ctx       context.Context // ends the relays
	cancel    context.CancelFunc
	owned     sync.Map // the ports on which the program listens

	mu        sync.Mutex // held while a connection is being caught, so that it cannot be taken for another
	listeners []net.Listener
	sending   sync.WaitGroup // the relays that have yet to pass on all that the program sent
}

func newNetwork(preflight *peer, names *names, trusted bool) *network {
	n := &network{preflight: preflight, names: names, trusted: trusted}
	n.ctx, n.cancel = context.WithCancel(context.Background())
	return n
}

// close passes on what the dead program sent, and closes its ports.
func (n *network) close() {
	const patience = time.Second // only a server that does not read can use it up
	n.ended.Store(true)
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, listener := range n.listeners {
		_ = listener.Close()
	}
	defer time.AfterFunc(patience, n.cancel).Stop()
	n.sending.Wait()
	n.cancel()
}

func (n *network) handle(c *socketCall) {
	var err error
	if c.number == unix.SYS_LISTEN {
		err = c.withSocket(func(socket int) { n.listen(socket, int(int32(c.args[1]))) })
	} else {
		err = n.reach(c)
	}
	if err != nil {
		c.refuse(err)
	}
}

func (n *network) reach(c *socketCall) error {
	to, path, err := c.destination()
	switch {
	case err != nil:
		return err
	case path != "" && !n.trusted:
		return checkUnixSocket(c, path)
	case c.number != unix.SYS_CONNECT || to.Port() == 0:
		return nil
	}
	var connects bool
	if err := c.withSocket(func(socket int) { connects = isUnconnectedTCP(socket) }); err != nil || !connects {
		return err
	}
	if to.Addr() == netip.IPv6Unspecified() {
		to = netip.AddrPortFrom(netip.IPv6Loopback(), to.Port())
	} else if to.Addr().IsUnspecified() {
		to = netip.AddrPortFrom(loopback4, to.Port())
	}
	_, owned := n.owned.Load(to.Port())
	switch local := to.Addr().IsLoopback() || to.Addr() == ownAddress; {
	case local && owned, to.Addr() == ownAddress:
		return nil
	case local || n.trusted:
		n.passThrough(c, to)
		return nil
	}
	return n.handOver(c, to)
}

// checkUnixSocket refuses a socket on a read-only mount: its server could write or connect on the program's behalf.
func checkUnixSocket(c *socketCall, path string) error {
	if !filepath.IsAbs(path) {
		dir, err := os.Readlink(c.proc("cwd"))
		if err != nil {
			return err
		}
		path = dir + "/" + path
	}
	root, err := unix.Open(c.proc("root"), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(root)
	how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT}
	file, err := unix.Openat2(root, path, how)
	for errors.Is(err, unix.EAGAIN) { // something was renamed or mounted meanwhile
		file, err = unix.Openat2(root, path, how)
	}
	if err != nil {
		return err
	}
	defer unix.Close(file)
	var mount unix.Statfs_t
	if err := unix.Fstatfs(file, &mount); err != nil || mount.Flags&unix.ST_RDONLY == 0 {
		return err
	}
	return unix.EROFS
}

// isUnconnectedTCP is false when a client calls connect again to see how the first call went.
func isUnconnectedTCP(socket int) bool {
	info, err := unix.GetsockoptTCPInfo(socket, unix.IPPROTO_TCP, unix.TCP_INFO)
	return err == nil && info.State == unix.BPF_TCP_CLOSE
}

// passThrough dials first, so that a port which is closed outside refuses inside too.
func (n *network) passThrough(c *socketCall, to netip.AddrPort) {
	reply, err := n.preflight.call(message{Op: opDial, Host: n.names.hostOf(to.Addr()), Number: int(to.Port())})
	if err != nil {
		return
	}
	outer, err := connOf(reply.files[0])
	if err != nil {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	var inner net.Conn
	socket, err := n.catch(c, to)
	if err == nil {
		inner, err = connOf(socket)
	}
	if err != nil {
		_ = outer.Close()
		return
	}
	n.relay(inner.(*net.TCPConn), outer.(*net.TCPConn))
}

// handOver gives Preflight the connection, or at least word of the attempt.
func (n *network) handOver(c *socketCall, to netip.AddrPort) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	notice := message{Op: opConnection, Host: n.names.hostOf(to.Addr()), Number: int(to.Port())}
	switch socket, err := n.catch(c, to); {
	case err == nil:
		defer socket.Close()
		notice.files = []*os.File{socket}
	case n.ended.Load():
		return err
	default:
		return errors.Join(unix.ECONNREFUSED, n.preflight.send(notice))
	}
	return n.preflight.send(notice)
}

// catch listens at the address for just as long as it takes the call to connect there.
func (n *network) catch(c *socketCall, at netip.AddrPort) (*os.File, error) {
	if n.ended.Load() {
		return nil, unix.ESRCH
	}
	family, address := unix.AF_INET6, unix.Sockaddr(&unix.SockaddrInet6{Addr: at.Addr().As16(), Port: int(at.Port())})
	if at.Addr().Is4() {
		family, address = unix.AF_INET, &unix.SockaddrInet4{Addr: at.Addr().As4(), Port: int(at.Port())}
	}
	listener, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(listener)
	if err := errors.Join(
		unix.SetsockoptInt(listener, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1), unix.SetsockoptInt(listener, unix.IPPROTO_IP, unix.IP_FREEBIND, 1),
		unix.Bind(listener, address), unix.Listen(listener, 1),
	); err != nil {
		return nil, err
	}
	if err := c.resume(); err != nil {
		return nil, err
	}
	const patience, pollMS = 5 * time.Second, 10 // the call may still fail for reasons of its own
	for deadline := time.Now().Add(patience); ; {
		last := n.ended.Load() || time.Now().After(deadline)
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}, pollMS)
		socket, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC)
		if err == nil {
			return os.NewFile(uintptr(socket), "connection"), nil
		} else if last {
			return nil, err
		}
	}
}

// listen opens the program's port on the user's loopback too, unless it is taken there.
// It makes the call itself first, so that the outer port is never open before the inner.
func (n *network) listen(socket, backlog int) {
	if !isUnconnectedTCP(socket) || unix.Listen(socket, backlog) != nil {
		return
	}
	var at netip.AddrPort
	switch name, _ := unix.Getsockname(socket); name := name.(type) {
	case *unix.SockaddrInet4:
		at = netip.AddrPortFrom(netip.AddrFrom4(name.Addr), uint16(name.Port))
	case *unix.SockaddrInet6:
		at = netip.AddrPortFrom(netip.AddrFrom16(name.Addr).Unmap(), uint16(name.Port))
	}
	n.owned.Store(at.Port(), true)
	if at.Addr().IsLoopback() {
		n.expose(at)
	} else if at.Addr().IsUnspecified() {
		n.expose(netip.AddrPortFrom(loopback4, at.Port()))
	}
	if at.Addr() == netip.IPv6Unspecified() {
		n.expose(netip.AddrPortFrom(netip.IPv6Loopback(), at.Port()))
	}
}

func (n *network) expose(at netip.AddrPort) {
	reply, err := n.preflight.call(message{Op: opListen, Host: at.Addr().String(), Number: int(at.Port())})
	if err != nil {
		return
	}
	defer reply.closeFiles()
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.ended.Load() {
		return
	}
	listener, err := net.FileListener(reply.files[0])
	if err != nil {
		return
	}
	n.listeners = append(n.listeners, listener)
	go func() {
		for {
			outer, err := listener.Accept()
			if err != nil {
				return
			}
			go n.admit(outer.(*net.TCPConn), at)
		}
	}()
}

func (n *network) admit(outer *net.TCPConn, to netip.AddrPort) {
	inner, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(to))
	if err != nil {
		_ = outer.Close()
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.relay(inner, outer)
}

// relay copies both ways, and passes on a half-close or a reset. The caller holds mu.
func (n *network) relay(inner, outer *net.TCPConn) {
	closeBoth := func() { _, _ = inner.Close(), outer.Close() }
	stop := context.AfterFunc(n.ctx, closeBoth)
	sent := make(chan struct{})
	n.sending.Go(func() {
		defer close(sent)
		_, _ = io.Copy(outer, inner)
		_ = outer.CloseWrite()
	})
	go func() {
		if _, err := io.Copy(inner, outer); err == nil {
			_ = inner.CloseWrite()
		} else {
			_, _ = inner.SetLinger(0), inner.CloseRead() // what the program has sent is still read
		}
		<-sent
		stop()
		closeBoth()
	}()
}
