package events

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

const (
	mostAttempts = 8
	firstBackoff = 100 * time.Millisecond
	knockEvery   = 25 * time.Millisecond // while nobody listens
)

// The client takes no proxy and follows no redirect, so an event stays on loopback.
var client = &http.Client{
	Timeout:       10 * time.Second,
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (f *Feed) enqueue(p *delivery) {
	f.unsent = append(f.unsent, p)
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// push posts one event at a time, so that their order is the scenario's and not the scheduler's.
func (f *Feed) push(requests context.Context) {
	for f.ctx.Err() == nil {
		var next *delivery
		f.mu.Lock()
		if len(f.unsent) > 0 {
			next = f.unsent[0]
		}
		f.mu.Unlock()

		var knock <-chan time.Time
		if next != nil {
			listened := f.attempt(requests, next)
			if listened {
				continue
			}
			knock = time.After(knockEvery)
		}
		select {
		case <-f.wake:
		case <-knock:
		case <-f.ctx.Done():
		}
	}
}

// attempt reports whether anybody listened. An agent that is still starting uses up no attempts.
func (f *Feed) attempt(ctx context.Context, p *delivery) bool {
	address := f.Webhook()
	if address == "" {
		return false
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	body, _ := json.Marshal(p.envelope())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return false
	}
	request.Header.Set("Content-Type", "application/json")
	at, status := f.now(), 0
	if response, err := client.Do(request); err == nil {
		status = response.StatusCode
		_ = response.Body.Close()
	} else if !connected.Load() {
		return false
	}

	f.mu.Lock()
	defer f.mu.Unlock()
	f.unsent = f.unsent[1:]
	f.delivered(p, "webhook", at, status)
	p.attempts++
	if status/100 != 2 && p.attempts < mostAttempts {
		f.after(firstBackoff<<(p.attempts-1), func() { f.enqueue(p) })
	}
	return true
}
