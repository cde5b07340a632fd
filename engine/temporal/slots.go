package temporal

import (
	"context"
	"sync"

	"go.temporal.io/sdk/worker"
	"golang.org/x/sync/semaphore"
)

// slots limits the trials that a worker runs at once. A trial that waits for a person releases its slot early.
type slots struct {
	free *semaphore.Weighted

	mu sync.Mutex
	// early counts the finished activities that released their slots early, so that ReleaseSlot skips as many.
	early int
}

func newSlots(n int) *slots { return &slots{free: semaphore.NewWeighted(int64(n))} }

func (s *slots) tuner() (worker.WorkerTuner, error) {
	others, err := worker.NewFixedSizeSlotSupplier(100)
	if err != nil {
		return nil, err
	}
	return worker.NewCompositeTuner(worker.CompositeTunerOptions{
		ActivitySlotSupplier: s, WorkflowSlotSupplier: others, LocalActivitySlotSupplier: others, NexusSlotSupplier: others, SessionActivitySlotSupplier: others,
	})
}

// lease is called by a running activity. It may call releaseEarly, and must call finish as it ends.
func (s *slots) lease() (releaseEarly, finish func()) {
	var once sync.Once
	released := false
	releaseEarly = func() {
		once.Do(func() {
			released = true
			s.free.Release(1)
		})
	}
	return releaseEarly, func() {
		once.Do(func() {})
		s.mu.Lock()
		defer s.mu.Unlock()
		if released {
			s.early++
		}
	}
}

func (s *slots) ReserveSlot(ctx context.Context, _ worker.SlotReservationInfo) (*worker.SlotPermit, error) {
	if err := s.free.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	return &worker.SlotPermit{}, nil
}

func (s *slots) TryReserveSlot(worker.SlotReservationInfo) *worker.SlotPermit {
	if !s.free.TryAcquire(1) {
		return nil
	}
	return &worker.SlotPermit{}
}

func (s *slots) ReleaseSlot(worker.SlotReleaseInfo) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.early > 0 {
		s.early--
	} else {
		s.free.Release(1)
	}
}

func (*slots) MarkSlotUsed(worker.SlotMarkUsedInfo) {}

// MaxSlots is 0 for no fixed number.
func (*slots) MaxSlots() int { return 0 }
