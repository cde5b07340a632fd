package process

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrStopped says that a command started, and had to be ended.
var ErrStopped = errors.New("it did not finish in time")

// Run runs a command that is not an agent to its end, or that of ctx.
func Run(ctx context.Context, command Command) (Exit, error) {
	process, err := Start(command)
	if err != nil {
		return Exit{}, err
	}
	select {
	case <-process.Exited():
		return process.Wait(), nil
	case <-ctx.Done():
		process.Stop()
		return process.Wait(), ErrStopped
	}
}

// LastLines returns the end of what the process printed, redacted.
func (e Exit) LastLines(n int) string {
	lines := slices.Collect(strings.Lines(strings.TrimSpace(e.redactor.String(e.Stdout.String() + e.Stderr.String()))))
	return strings.Join(lines[max(0, len(lines)-n):], "")
}

// Succeed runs a command that must exit with 0.
func Succeed(ctx context.Context, command Command) error {
	exit, err := Run(ctx, command)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("it exited with %d:\n%s", exit.Code, exit.LastLines(20))
	}
	return err
}
