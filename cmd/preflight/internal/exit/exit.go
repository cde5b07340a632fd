// Package exit turns the outcome of a command into an exit code.
package exit

import (
	"context"
	"errors"
	"fmt"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

// The exit codes, besides 0.
const (
	Failed      = 1
	Usage       = 2 // of any error that is not an [Error]
	Unjudged    = 3
	Interrupted = 130
)

// An Error ends the program with its code, after printing its cause if it has one.
type Error struct {
	Code  int
	Cause error
}

func (e *Error) Error() string { return fmt.Sprint(e.Cause) }

// With returns an [Error]. The cause may be nil.
func With(code int, cause error) error { return &Error{code, cause} }

// Decided reports whether the error has an exit code of its own.
func Decided(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// ForVerdict ends the command as its verdict requires. The summary may be nil after an error.
func ForVerdict(ctx context.Context, summary *reports.Summary, err error) error {
	switch {
	case err != nil:
		return With(Unjudged, err)
	case summary.Interrupted && ctx.Err() != nil:
		return With(Interrupted, nil)
	case summary.Verdict == record.Failed:
		return With(Failed, nil)
	case summary.Verdict != record.Passed && summary.Verdict != record.Skipped:
		return With(Unjudged, nil)
	}
	return nil
}
