package digest

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/record"
)

// stallDelay is how long all remaining trials must have waited for approval before the digest is sent early.
const stallDelay = 5 * time.Second

type trialKey struct {
	scenario string
	index    int
}

// A watcher wraps a run's Progress, to notice when all remaining trials wait for approval.
type watcher struct {
	engine.Progress
	mu      sync.Mutex
	left    int
	waiting map[trialKey]bool
	stalled *time.Timer
}

// Watch sends the digest early if a run is only waiting for approvals, which may not come until morning.
// It wraps the options' Progress. Call stop before [Sender.Ended].
func (s *Sender) Watch(ctx context.Context, folder *record.Folder, options *engine.Options) (stop func()) {
	w := &watcher{Progress: options.Progress, waiting: map[trialKey]bool{}, stalled: time.NewTimer(stallDelay)}
	w.stalled.Stop()
	options.Progress = w
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	broker := options.Broker
	watching.Go(func() {
		var told []*approvals.Ticket
		for {
			select {
			case <-ctx.Done():
				return
			case <-w.stalled.C:
			}
			if open := broker.Open(); len(open) > 0 && !slices.Equal(open, told) {
				if err := s.waiting(ctx, folder, open); err != nil {
					w.Note("cannot tell Slack that the run is waiting: " + err.Error())
				}
				told = open
			}
		}
	})
	return func() { cancel(); watching.Wait() }
}

func (w *watcher) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	if w.left > 0 && w.left == len(w.waiting) {
		w.stalled.Reset(stallDelay)
	} else {
		w.stalled.Stop()
	}
}

func (w *watcher) Begin(manifest *record.Manifest, done int) {
	w.update(func() {
		w.left = -done
		for _, scenario := range manifest.Scenarios {
			w.left += scenario.Trials
		}
	})
	w.Progress.Begin(manifest, done)
}

func (w *watcher) Started(scenario string, index int) {
	w.update(func() { delete(w.waiting, trialKey{scenario, index}) })
	w.Progress.Started(scenario, index)
}

func (w *watcher) Waiting(scenario string, index int, policy string) {
	w.update(func() { w.waiting[trialKey{scenario, index}] = true })
	w.Progress.Waiting(scenario, index, policy)
}

func (w *watcher) Finished(trial *record.Trial) {
	w.update(func() { w.left--; delete(w.waiting, trialKey{trial.Scenario, trial.Index}) })
	w.Progress.Finished(trial)
}
