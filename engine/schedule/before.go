package schedule

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Redactor hides the suite's secrets and Preflight's own, in output from before a run has its plan.
func Redactor(suite *spec.Suite, getenv func(string) string) *record.Redactor {
	hidden := suite.HiddenValues()
	maps.Copy(hidden, suite.PassedSecrets(getenv))
	names := record.OwnSecrets()
	for _, secret := range suite.Secrets {
		names = append(names, secret.FromEnv)
	}
	for _, name := range names {
		if value := getenv(name); len(value) >= spec.MinSecretLength {
			hidden[name] = value
		}
	}
	return record.NewRedactor(hidden)
}

// Before runs the schedule's before command in dir, and returns the end of what it printed, redacted.
func Before(ctx context.Context, s *spec.Schedule, dir string, environ []string, redactor *record.Redactor) (output string, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.BeforeTimeout)
	defer cancel()
	exit, err := process.Run(ctx, process.Command{Args: s.Before, Dir: dir, Env: environ, Redactor: redactor})
	switch {
	case errors.Is(err, process.ErrStopped):
		err = fmt.Errorf("the before command did not finish within its before_timeout of %s", s.BeforeTimeout)
	case err != nil:
		err = errors.New("the before command did not start: " + redactor.String(err.Error()))
	case exit.Code != 0:
		err = fmt.Errorf("the before command exited with %d", exit.Code)
	}
	const lines, characters = 20, 2000
	text := []rune(exit.LastLines(lines))
	return string(text[max(0, len(text)-characters):]), err
}
