package engine

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
)

// A bug is a panic, as an error.
type bug struct {
	cause any
	where string
}

func (b *bug) Error() string {
	return fmt.Sprintf("a bug in Preflight, which is no fault of the agent's: %v (in %s); please report it", b.cause, b.where)
}

// newBug must be called while the panic's stack is still there, from a deferred function.
func newBug(cause any) *bug {
	stack := make([]uintptr, 32)
	frames := runtime.CallersFrames(stack[:runtime.Callers(0, stack)])
	for panicking := false; ; {
		frame, more := frames.Next()
		if !more || panicking && !strings.HasPrefix(frame.Function, "runtime.") {
			return &bug{cause, fmt.Sprintf("%s, %s:%d", path.Base(frame.Function), path.Base(frame.File), frame.Line)}
		}
		panicking = panicking || frame.Function == "runtime.gopanic"
	}
}

// safely returns the function's error, or its panic as a *bug.
func safely(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = newBug(cause)
		}
	}()
	return do()
}

// contain makes a panic in a go the verdict of its trial, and of no other.
func (r *runner) contain(j job, play func() (ending, error)) (e ending, err error) {
	started := time.Now()
	if broken := safely(func() error { e, err = play(); return nil }); broken != nil {
		return r.unjudged(j, r.newRecord(j, started), broken), nil
	}
	return e, err
}

// unjudged makes an error of a trial without asking the judge.
func (r *runner) unjudged(j job, trial *record.Trial, why error) ending {
	trial.Problems = append(trial.Problems, facts.Problem(why, j.scenario.Source))
	trial.Result = record.Result{Verdict: record.Error}
	return ending{trial: r.storable(trial)}
}

// guard is safely, for the trial's other goroutines. A panic in one ends the agent too.
func (t *trial) guard(do func() error) error {
	err := safely(do)
	if broken, is := errors.AsType[*bug](err); is {
		t.abandon(broken)
	}
	return err
}
