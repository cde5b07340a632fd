package engine

import (
	"sync"
	"time"
)

// A clock measures a trial's time, which stands still while a person decides.
// For that long the trial also gives up its slot.
type clock struct {
	runner *runner
	slot   *slot
	limit  time.Duration
	timer  *time.Timer // fires when the limit is reached

	mu       sync.Mutex
	used     time.Duration
	since    time.Time // zero while it stands still
	waits    int
	holding  bool
	finished bool
}

// newClock returns the clock of a trial that holds a slot.
func newClock(r *runner, held *slot, limit time.Duration) *clock {
	return &clock{runner: r, slot: held, limit: limit, timer: time.NewTimer(limit)}
}

// start comes once all is ready, so that the agent is not charged for a slow setup.
func (c *clock) start() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.since = time.Now()
	c.timer.Reset(c.limit)
}

// pause stops the clock, and reports whether there is room for the agent to stay alive meanwhile.
func (c *clock) pause() (room bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waits++; c.waits == 1 {
		c.halt()
		if !c.holding {
			c.holding = c.runner.holding.TryAcquire(1)
		}
		if c.holding {
			c.slot.free()
		}
	}
	return c.holding
}

// resume does not wait for a slot, because the agent's client would not.
func (c *clock) resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.waits--; c.waits == 0 && !c.finished {
		c.since = time.Now()
		c.timer.Reset(c.limit - c.used)
		c.slot.takeIfFree()
	}
}

// standStill stops the clock for a wait that is not the agent's work. The trial keeps its slot.
func (c *clock) standStill() (resume func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.halt()
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.waits == 0 && c.since.IsZero() {
			c.since = time.Now()
			c.timer.Reset(c.limit - c.used)
		}
	}
}

// refund takes back time that turned out not to be the agent's work.
func (c *clock) refund(wait time.Duration) {
	defer c.standStill()()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used = max(0, c.used-wait)
}

// stop ends the trial's time, and returns how much it used.
func (c *clock) stop() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finished = true
	c.halt()
	return c.used
}

// release stops the clock, and gives back the room to stay alive.
func (c *clock) release() {
	c.stop()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.holding {
		c.runner.holding.Release(1)
	}
}

func (c *clock) halt() {
	if c.timer.Stop(); !c.since.IsZero() {
		c.used, c.since = c.used+time.Since(c.since), time.Time{}
	}
}
