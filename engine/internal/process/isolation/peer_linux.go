package isolation

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

type operation int

const (
	opReply operation = iota

	// Preflight sends these.
	opPrepare
	opOpen
	opStart
	opSignal
	opCloseView

	// The keeper sends these.
	opDial
	opListen
	opConnection
	opExited
)

// A message is a request, a notice or a reply. Each operation uses a few of its fields.
type message struct {
	Op      operation
	ID      uint64 // of a request and its reply
	Problem string

	View    View
	Program Program
	Trusted bool // the program's connections are its own business
	Host    string
	Number  int // a port, a signal or an exit code

	files []*os.File // the receiver closes its copies
}

func (m message) closeFiles() {
	for _, file := range m.files {
		_ = file.Close()
	}
}

var errGone = errors.New("the process that isolates the agent has ended")

// A peer is one end of the socket between Preflight and a keeper. Messages arrive in order.
type peer struct {
	conn    *net.UnixConn
	gone    chan struct{}
	lastID  atomic.Uint64
	replies sync.Map // a channel for each request under way

	sending sync.Mutex
	encoded bytes.Buffer
	encoder *gob.Encoder
}

// newPeer takes over the socket.
func newPeer(socket *os.File) (*peer, error) {
	conn, err := connOf(socket)
	if err != nil {
		return nil, err
	}
	p := &peer{conn: conn.(*net.UnixConn), gone: make(chan struct{})}
	p.encoder = gob.NewEncoder(&p.encoded)
	return p, nil
}

// connOf takes over the socket.
func connOf(socket *os.File) (net.Conn, error) {
	defer socket.Close()
	return net.FileConn(socket)
}

// send writes the message's length, which carries its files, and then the message.
func (p *peer) send(m message) error {
	p.sending.Lock()
	defer p.sending.Unlock()
	p.encoded.Reset()
	p.encoded.Write(make([]byte, 4))
	if err := p.encoder.Encode(m); err != nil {
		return err
	}
	data := p.encoded.Bytes()
	binary.NativeEndian.PutUint32(data, uint32(len(data)-4))
	var rights []byte
	if len(m.files) > 0 {
		var fds []int
		for _, file := range m.files {
			fds = append(fds, int(file.Fd()))
		}
		rights = unix.UnixRights(fds...)
	}
	n, _, err := p.conn.WriteMsgUnix(data, rights, nil)
	if err == nil && n < len(data) {
		_, err = p.conn.Write(data[n:])
	}
	if err != nil {
		return errGone
	}
	return nil
}

// call sends a request and waits for its reply.
func (p *peer) call(request message) (message, error) {
	request.ID = p.lastID.Add(1)
	replied := make(chan message, 1)
	p.replies.Store(request.ID, replied)
	defer p.replies.Delete(request.ID)
	if err := p.send(request); err != nil {
		return message{}, err
	}
	select {
	case reply := <-replied:
		if reply.Problem != "" {
			return reply, errors.New(reply.Problem)
		}
		return reply, nil
	case <-p.gone:
		return message{}, errGone
	}
}

// reply answers a request, and closes the file, which may be nil.
func (p *peer) reply(request message, file *os.File, err error) {
	reply := message{ID: request.ID}
	if err != nil {
		reply.Problem = err.Error()
	} else if file != nil {
		reply.files = []*os.File{file}
	}
	_ = p.send(reply)
	reply.closeFiles()
}

// receive handles messages until the other end has gone. The handler must not wait for a reply.
func (p *peer) receive(handle func(message)) {
	defer close(p.gone)
	defer p.conn.Close()
	var received bytes.Buffer
	decoder := gob.NewDecoder(&received)
	length, control := make([]byte, 4), make([]byte, unix.CmsgSpace(4*4))
	for {
		n, controlSize, flags, _, err := p.conn.ReadMsgUnix(length, control)
		if err != nil || n < len(length) || flags&unix.MSG_CTRUNC != 0 {
			return
		}
		var m message
		if _, err := io.CopyN(&received, p.conn, int64(binary.NativeEndian.Uint32(length))); err != nil || decoder.Decode(&m) != nil {
			return
		}
		m.files = filesIn(control[:controlSize])
		if m.Op != opReply {
			handle(m)
		} else if replied, ok := p.replies.Load(m.ID); ok {
			replied.(chan message) <- m
		}
	}
}

func filesIn(control []byte) (files []*os.File) {
	parts, _ := unix.ParseSocketControlMessage(control)
	for i := range parts {
		fds, _ := unix.ParseUnixRights(&parts[i])
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received"))
		}
	}
	return files
}
