// Package listen receives clicks from Slack, over Socket Mode or signed HTTP, and acknowledges them in time.
package listen

import (
	"sync"
	"time"

	slackgo "github.com/slack-go/slack"
)

// ackWithin leaves room inside Slack's three seconds.
const ackWithin = 2 * time.Second

// A Handler is given each interaction, on a goroutine of its own.
type Handler func(callback slackgo.InteractionCallback)

// Config holds a listener's callbacks.
type Config struct {
	Handle Handler
	Warn   func(string)
	// Trouble is told why clicks cannot be received, and nil once they can again.
	Trouble func(error)
}

// A Listener receives clicks until it is closed.
type Listener struct {
	config  Config
	stop    func()
	closing sync.Once
}

// Close stops listening, once the acknowledgements that are due have gone out.
func (l *Listener) Close() { l.closing.Do(l.stop) }

// handle waits up to ackWithin for the handler. Slack never resends an
// acknowledged click, so the handler should save it before it is acknowledged.
func (l *Listener) handle(callback slackgo.InteractionCallback) {
	handled := make(chan struct{})
	go func() {
		defer close(handled)
		l.config.Handle(callback)
	}()
	select {
	case <-handled:
	case <-time.After(ackWithin):
	}
}
