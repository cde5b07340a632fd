package door

import (
	"errors"
	"net"
	"os"
	"time"
)

// A listener can be asked to say when it has handed on every connection that it took.
type listener struct {
	*net.TCPListener
	caughtUp chan struct{}
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.TCPListener.Accept()
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return conn, err
		}
		_ = l.SetDeadline(time.Time{})
		select {
		case l.caughtUp <- struct{}{}:
		default:
		}
	}
}

// idle reports whether the server knows of every connection made so far. False means only that it cannot tell.
func (l *listener) idle(deadline <-chan struct{}) bool {
	select {
	case <-l.caughtUp: // too late for an earlier call
	default:
	}
	if !queueEmpty(l.TCPListener) || l.SetDeadline(time.Unix(1, 0)) != nil {
		return false
	}
	select {
	case <-l.caughtUp:
		return true
	case <-deadline:
		return false
	}
}

// Drain returns once everything that a dead agent sent has been handled, so
// that a call made just before exiting is not lost.
func (s *Server) Drain() {
	const patience = 2 * time.Second // only a child that escaped can use it up
	deadline := make(chan struct{})
	defer time.AfterFunc(patience, func() { close(deadline) }).Stop()
	until := func(done func() bool) {
		for {
			s.mu.Lock()
			finished := done()
			s.mu.Unlock()
			if finished {
				return
			}
			select {
			case <-s.changed:
			case <-deadline:
				return
			}
		}
	}
	// Connections are accepted in order, so when one of our own has been, all of the agent's have.
	if !s.listener.idle(deadline) {
		if marker, err := net.DialTCP("tcp", nil, s.listener.Addr().(*net.TCPAddr)); err == nil {
			address := marker.LocalAddr().String()
			until(func() bool { return s.marked == address })
			_ = marker.SetLinger(0) // a long run would otherwise use up the ports in TIME_WAIT
			_ = marker.Close()
		}
	}
	until(func() bool { return len(s.conns) == 0 })

	s.mu.Lock()
	defer s.mu.Unlock()
	for conn := range s.conns {
		_ = conn.Close()
	}
}
