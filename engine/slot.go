package engine

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// A slot is one job's share of Options.Parallel. The job holds it until its verdict is told, but not while people decide.
type slot struct {
	all  *semaphore.Weighted
	held atomic.Bool
}

// take waits for the slot, and reports whether it came before the end of ctx.
func (s *slot) take(ctx context.Context) bool {
	if !s.held.Load() && s.all.Acquire(ctx, 1) == nil {
		s.held.Store(true)
	}
	return s.held.Load()
}

func (s *slot) takeIfFree() {
	if !s.held.Load() && s.all.TryAcquire(1) {
		s.held.Store(true)
	}
}

func (s *slot) free() {
	if s.held.Swap(false) {
		s.all.Release(1)
	}
}
