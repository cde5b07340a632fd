package trial

import (
	"context"
	"time"
)

// judgeGrace lets a trial that has ended get its verdict although the run is being interrupted.
const judgeGrace = time.Second

// awaitJudge reports whether judge ran to its end. If not, it is still using the record, and the trial is left for a resume.
// A trial that wrote to a live system cannot run again, so its verdict is always waited for.
func (e *execution) awaitJudge(ctx context.Context, judge func()) bool {
	if len(e.liveTools) > 0 {
		judge()
		return true
	}
	done := make(chan error, 1)
	go func() { done <- Safely(func() error { judge(); return nil }) }()
	var broken error
	select {
	case broken = <-done:
	case <-ctx.Done():
		select {
		case broken = <-done:
		case <-time.After(judgeGrace):
			return false
		}
	}
	if broken != nil {
		panic(broken) // in the trial's own goroutine, where it is contained
	}
	return true
}
