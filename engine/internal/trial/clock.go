package trial

import (
	"sync"
	"time"
)

// A clock measures a trial's time, which stands still during waits that are not the agent's work.
type clock struct {
	limit time.Duration
	timer *time.Timer // fires when the limit is reached

	mu     sync.Mutex
	used   time.Duration
	since  time.Time // zero while it stands still
	pauses int
}

// newClock returns a clock that has not started.
func newClock(limit time.Duration) *clock {
	c := &clock{limit: limit, timer: time.NewTimer(limit)}
	c.Pause()
	return c
}

func (c *clock) Expired() <-chan time.Time { return c.timer.C }

// Pause stops the clock until resume is called. Pauses may overlap.
func (c *clock) Pause() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses++
	c.timer.Stop()
	if !c.since.IsZero() {
		c.used, c.since = c.used+time.Since(c.since), time.Time{}
	}
	return c.start
}

// start ends one pause.
func (c *clock) start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses--
	if c.pauses == 0 {
		c.since = time.Now()
		c.timer.Reset(c.limit - c.used)
	}
}

func (c *clock) Extend(more time.Duration) {
	defer c.Pause()()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used -= more
}

// stop is a pause that never ends. It returns the time used.
func (c *clock) stop() time.Duration {
	c.Pause()
	c.mu.Lock()
	defer c.mu.Unlock()
	return max(0, c.used)
}
