package trial

import (
	"errors"
	"fmt"
	"path"
	"runtime"
	"strings"
	"time"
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

// Safely returns the function's error, or its panic as a *bug.
func Safely(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = newBug(cause)
		}
	}()
	return do()
}

// guard is Safely, for the trial's other goroutines. A panic in one ends the agent too.
func (e *execution) guard(do func() error) error {
	err := Safely(do)
	if broken, is := errors.AsType[*bug](err); is {
		e.abandon(broken)
	}
	return err
}

// Contain makes a panic in an execution the verdict of its trial, and of no other.
func (c Config) Contain(job Job, execute func() (Result, error)) (result Result, err error) {
	started := time.Now()
	broken := Safely(func() error {
		result, err = execute()
		return nil
	})
	if broken != nil {
		return Result{Trial: c.unjudged(job, c.newRecord(job, started), broken)}, nil
	}
	return result, err
}
