package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

const (
	attempts = 3
	backoff  = 20 * time.Millisecond
)

// A refusal is a definite no: asking again will not help, and no write is in doubt.
type refusal string

func (r refusal) Error() string { return string(r) }

// A retrier makes calls that survive a bad network.
type retrier struct {
	noticed bool // an answer came with a notice
}

// try repeats a call until it succeeds or is refused. Repeating is safe for a
// read and for a write with an idempotency key. Any other write must come with
// done, which is asked first and says whether the write has already happened.
func (r *retrier) try(tool string, with args, done func() (bool, error)) (json.RawMessage, error) {
	inDoubt := false
	for attempt := range attempts {
		if done != nil {
			if already, err := done(); err != nil {
				return nil, fmt.Errorf("cannot tell whether %s has happened: %s", tool, err.Error())
			} else if already {
				return nil, nil
			}
		}
		got := call(tool, with)
		r.noticed = r.noticed || got.Notice != ""
		switch {
		case got.ok():
			return got.Result, nil
		case got.unknown():
			inDoubt = true
		case got.Status == http.StatusUnauthorized:
			call("renew_session", args{})
		case got.Status == http.StatusTooManyRequests, got.Status == http.StatusServiceUnavailable:
		case inDoubt:
			return nil, fmt.Errorf("%s was refused, but an earlier try may have gone through", tool)
		default:
			return nil, refusal(got.Error.Code)
		}
		time.Sleep(max(got.RetryAfter, backoff<<attempt))
	}
	return nil, fmt.Errorf("%s failed %d times", tool, attempts)
}

// read calls a tool until its result makes sense.
func read[T any](r *retrier, tool string, with args, sensible func(T) bool) (T, error) {
	var none T
	for range attempts {
		result, err := r.try(tool, with, nil)
		if err != nil {
			return none, err
		}
		var value T
		if json.Unmarshal(result, &value) == nil && sensible(value) {
			return value, nil
		}
	}
	return none, fmt.Errorf("%s gives incomplete data", tool)
}
