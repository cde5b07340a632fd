package process

import (
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/preflight/preflight/engine/record"
)

// A capture reads one of a process's streams to its end, however long it is.
type capture struct {
	reader   *os.File
	watcher  io.Writer
	kept     headAndTail
	stream   *record.Stream // only searches
	done     chan struct{}
	panicked any // raised again by finish, where the trial can contain it
}

// buffers saves allocating two at each start of an agent: about a tenth of the CPU time of BenchmarkScenarios.
var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

type pipe struct{ reader, writer *os.File }

func newPipe() (p pipe, err error) {
	p.reader, p.writer, err = os.Pipe()
	return p, err
}

func newCapture(from pipe, redactor *record.Redactor, watcher io.Writer) *capture {
	c := &capture{reader: from.reader, watcher: watcher, kept: headAndTail{redactor: redactor}, stream: redactor.Stream(io.Discard), done: make(chan struct{})}
	go c.read()
	return c
}

func (c *capture) read() {
	defer close(c.done)
	defer c.reader.Close()
	defer func() { c.panicked = recover() }()
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	_, _ = io.CopyBuffer(io.MultiWriter(&c.kept, c.stream, c.watcher), struct{ io.Reader }{c.reader}, buffer[:])
	_ = c.stream.Close()
}

func (c *capture) finish(name string, leaks *[]record.Leak) record.Output {
	_ = c.reader.SetReadDeadline(time.Now().Add(grace)) // only a child that escaped can keep the pipe open
	<-c.done
	if c.panicked != nil {
		panic(c.panicked)
	}
	*leaks = append(*leaks, placed(c.stream.Leaks(), name)...)
	return c.kept.output()
}

// Read takes in an answer that is no process's stream, under the same limits and the same search for secrets.
func Read(from io.Reader, redactor *record.Redactor, name string) (record.Output, []record.Leak, error) {
	kept, stream := headAndTail{redactor: redactor}, redactor.Stream(io.Discard)
	_, err := io.Copy(io.MultiWriter(&kept, stream), from)
	_ = stream.Close()
	return kept.output(), placed(stream.Leaks(), name), err
}

func placed(leaks []record.Leak, where string) []record.Leak {
	for i := range leaks {
		leaks[i].Where = where
	}
	return leaks
}

// keptOutput is how many bytes of each end of a stream are kept.
const keptOutput = record.MaxOutput / 2

// A headAndTail keeps a stream as it was written, secrets and all, for the judge.
type headAndTail struct {
	redactor   *record.Redactor
	head, tail []byte
	total      int64
}

func (h *headAndTail) Write(data []byte) (int, error) {
	h.total += int64(len(data))
	n := min(len(data), keptOutput-len(h.head))
	h.head, h.tail = append(h.head, data[:n]...), append(h.tail, data[n:]...)
	if len(h.tail) > 2*keptOutput {
		h.tail = h.tail[:copy(h.tail, h.tail[len(h.tail)-keptOutput:])]
	}
	return len(data), nil
}

func (h *headAndTail) output() record.Output {
	text := func(data []byte) string { return strings.ToValidUTF8(string(data), "\uFFFD") }
	tail := h.tail[max(0, len(h.tail)-keptOutput):]
	if h.total <= record.MaxOutput {
		return record.Output{Head: text(append(h.head, tail...))}
	}
	head, tail := h.redactor.TrimCut(h.head, tail)
	return record.Output{Head: text(head), Omitted: h.total - int64(len(head)+len(tail)), Tail: text(tail)}
}
