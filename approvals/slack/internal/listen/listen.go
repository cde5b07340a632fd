// Package listen hears clicks from Slack, over Socket Mode or signed HTTP, and acknowledges them in time.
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

// Config says where a listener's news goes.
type Config struct {
	Handle Handler
	Warn   func(string)
	// Trouble says why clicks cannot be heard, or with nil that they can again.
	Trouble func(error)
}

// A Listener hears clicks until it is closed.
type Listener struct {
	config  Config
	stop    func()
	closing sync.Once
}

// Close stops listening, once the acknowledgements that are due have gone out.
func (l *Listener) Close() { l.closing.Do(l.stop) }

// handle returns when the click may be acknowledged. Slack never resends an
// acknowledged click, so the handler gets what time there is to save it first.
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
