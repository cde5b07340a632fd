package slack

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// handful is how many requests in a row get a message of their own in a channel.
	handful = 10
	// threadSpan is how long a thread takes requests. It is short, since nobody watches an old thread.
	threadSpan = time.Minute
	hostNote   = "This run has many requests. Those of the next minute are in this message's thread, and each needs its own decision."
)

// A feed keeps a run's requests from burying one channel. Past a handful, one
// request a minute goes in the channel, and hosts the others in its thread.
type feed struct {
	mu     sync.Mutex
	room   *rate.Limiter
	latest *thread
}

type thread struct {
	ready chan struct{} // closed once the host is posted, or has failed
	ts    string
	until time.Time
}

// A seat is where one request goes.
type seat struct {
	thread string // empty for the channel itself
	hosts  *thread
}

func (a *Approver) feed(channel string) *feed {
	f, _ := a.feeds.LoadOrStore(channel, &feed{room: rate.NewLimiter(rate.Every(threadSpan), handful)})
	return f.(*feed)
}

func (f *feed) seat(ctx context.Context) (seat, error) {
	var spent *thread
	for {
		f.mu.Lock()
		t := f.latest
		if t == spent {
			defer f.mu.Unlock()
			f.latest = nil
			if !f.room.Allow() {
				f.latest = &thread{ready: make(chan struct{})}
			}
			return seat{hosts: f.latest}, nil
		}
		f.mu.Unlock()
		spent = t
		if t == nil {
			continue
		}
		select {
		case <-ctx.Done():
			return seat{}, ctx.Err()
		case <-t.ready:
		}
		if t.ts != "" && time.Now().Before(t.until) {
			return seat{thread: t.ts}, nil
		}
	}
}

// taken records the seat's message; ts is empty if there is none.
func (s seat) taken(ts string) {
	if s.hosts != nil {
		s.hosts.ts, s.hosts.until = ts, time.Now().Add(threadSpan)
		close(s.hosts.ready)
	}
}
