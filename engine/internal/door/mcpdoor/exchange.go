package mcpdoor

import (
	"context"
	"net/http"
	"sync"

	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/record"
)

// An exchange is one HTTP request to the MCP door, whose response a wire fault can take over.
type exchange struct {
	http.ResponseWriter
	ctx context.Context

	mu    sync.Mutex
	begun bool
	fault *record.Answer
}

// replace discards whatever the SDK writes from now on.
func (x *exchange) replace(answer record.Answer) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.fault = &answer
}

func (x *exchange) pass(write func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.fault == nil {
		x.begun = true
		write()
	}
}

func (x *exchange) WriteHeader(status int) { x.pass(func() { x.ResponseWriter.WriteHeader(status) }) }

func (x *exchange) Flush() {
	x.pass(func() { _ = http.NewResponseController(x.ResponseWriter).Flush() })
}

func (x *exchange) Write(data []byte) (n int, err error) {
	n = len(data)
	x.pass(func() { n, err = x.ResponseWriter.Write(data) })
	return n, err
}

// finish writes the fault, if there is one. Once a keep-alive has gone out, all that is left is to cut the stream.
func (x *exchange) finish() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.fault != nil && x.begun {
		panic(http.ErrAbortHandler)
	} else if x.fault != nil {
		door.WriteAnswer(x.ResponseWriter, *x.fault)
	}
}
