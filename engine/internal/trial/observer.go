package trial

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/door/clidoor"
	"github.com/preflight/preflight/engine/record"
)

// An Observer answers for an agent whose tools are not declared yet, and notes what it does.
type Observer interface {
	door.Observer
	// Programs are those that get a stand-in, whose command lines AnswerCommand takes.
	Programs() []string
	AnswerCommand(ctx context.Context, words []string) record.Answer
	WatchModel(real http.RoundTripper) http.RoundTripper
}

// commands returns the programs that get a stand-in, and what answers for them.
func (e *execution) commands() (programs []string, answer func(context.Context, []string) record.Answer) {
	if o := e.config.Observer; o != nil {
		return o.Programs(), o.AnswerCommand
	}
	return e.config.Suite.Programs(), clidoor.Through(e.gateway)
}

// reachesLoopback reports whether an isolated agent may connect to that port of the user's.
func (e *execution) reachesLoopback(port int) bool {
	return e.config.Observer == nil || strings.HasSuffix(e.urls.API, ":"+strconv.Itoa(port)) || e.config.Observer.ReachesLoopback(port)
}
