package slack

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// channelBurst is how many requests in a row are posted in the channel itself.
	channelBurst = 10
	// threadSpan is how long a thread takes requests. It is short, since nobody watches an old thread.
	threadSpan = time.Minute
	threadNote = "This run has many requests. Those of the next minute are in this message's thread, and each needs its own decision."
)

// A feed keeps a run from flooding one channel. After channelBurst requests, one
// a minute goes in the channel, and the others go in that message's thread.
type feed struct {
	mu      sync.Mutex
	limiter *rate.Limiter
	latest  *thread
}

type thread struct {
	ready chan struct{} // closed once the thread's first message is posted, or has failed
	ts    string
	until time.Time
}

type placement struct {
	thread    string // empty for the channel itself
	newThread *thread
}

func (a *Approver) feed(channel string) *feed {
	f, _ := a.feeds.LoadOrStore(channel, &feed{limiter: rate.NewLimiter(rate.Every(threadSpan), channelBurst)})
	return f.(*feed)
}

func (f *feed) placement(ctx context.Context) (placement, error) {
	var tried *thread
	for {
		f.mu.Lock()
		t := f.latest
		if t == tried {
			defer f.mu.Unlock()
			f.latest = nil
			if !f.limiter.Allow() {
				f.latest = &thread{ready: make(chan struct{})}
			}
			return placement{newThread: f.latest}, nil
		}
		f.mu.Unlock()
		tried = t
		if t == nil {
			continue
		}
		select {
		case <-ctx.Done():
			return placement{}, ctx.Err()
		case <-t.ready:
		}
		if t.ts != "" && time.Now().Before(t.until) {
			return placement{thread: t.ts}, nil
		}
	}
}

// posted releases the requests that wait for this one's thread. The ts is empty if the post failed.
func (s placement) posted(ts string) {
	if s.newThread != nil {
		s.newThread.ts, s.newThread.until = ts, time.Now().Add(threadSpan)
		close(s.newThread.ready)
	}
}
