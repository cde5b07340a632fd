// Package slot limits how many trials work at once. A trial that waits for a person does not count.
package slot

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// MaxWaiting is how many agents of one process stay alive, outside any slot, while people decide.
const MaxWaiting = 32

// A Pool holds the slots of a run.
type Pool struct {
	size             int64
	working, waiting *semaphore.Weighted
}

// NewPool returns a pool in which so many trials work, and so many more wait with their agents alive.
func NewPool(working, waiting int64) *Pool {
	return &Pool{working, semaphore.NewWeighted(working), semaphore.NewWeighted(waiting)}
}

// TakeAll waits until no trial works, and reports whether that came before the end of ctx.
func (p *Pool) TakeAll(ctx context.Context) bool { return p.working.Acquire(ctx, p.size) == nil }

// A Slot is one trial's share of a pool.
type Slot struct {
	pool *Pool
	held atomic.Bool
}

// Slot returns a slot that is not held yet.
func (p *Pool) Slot() *Slot { return &Slot{pool: p} }

// Take waits for the slot, unless ctx ends first.
func (s *Slot) Take(ctx context.Context) error {
	if s.held.Load() {
		return nil
	}
	err := s.pool.working.Acquire(ctx, 1)
	s.held.Store(err == nil)
	return err
}

// Free gives the slot back, if it is held.
func (s *Slot) Free() {
	if s.held.Swap(false) {
		s.pool.working.Release(1)
	}
}

// Waits counts one execution's waits for people, and frees its slot during them.
type Waits struct {
	slot *Slot

	mu      sync.Mutex
	open    int
	hasRoom bool
	closed  bool
}

// Waits returns a count that must be closed when the execution ends.
func (s *Slot) Waits() *Waits { return &Waits{slot: s} }

// Begin starts a wait, and reports whether there is room for the agent to stay alive meanwhile.
func (w *Waits) Begin() (room bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open++
	if w.open == 1 && !w.hasRoom {
		w.hasRoom = w.slot.pool.waiting.TryAcquire(1)
	}
	if w.hasRoom {
		w.slot.Free()
	}
	return w.hasRoom
}

// End takes the slot again only if it is free, because the agent's client would not wait for it.
func (w *Waits) End() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.open--
	if w.open == 0 && !w.closed && !w.slot.held.Load() {
		w.slot.held.Store(w.slot.pool.working.TryAcquire(1))
	}
}

// Close gives back the room to stay alive.
func (w *Waits) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	if w.hasRoom {
		w.slot.pool.waiting.Release(1)
	}
}
