package trial

import (
	"cmp"
	"context"
	"time"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/internal/user"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// gatherEvidence reads the folder before any verify command can change it.
func (e *execution) gatherEvidence(ctx context.Context) error {
	for _, artifact := range e.job.Scenario.Expect.Artifacts {
		e.record.Artifacts = append(e.record.Artifacts, e.artifact(artifact))
	}
	leaks, err := e.folder.Leaks(e.config.Redactor)
	e.record.Leaks = append(e.record.Leaks, leaks...)
	view, unread := e.gatherFiles()
	for _, verify := range e.job.Scenario.Expect.Verifies {
		if len(e.record.Problems) == 0 && ctx.Err() == nil {
			e.record.Verifications = append(e.record.Verifications, e.verify(ctx, verify, view))
		}
	}
	e.gatherJudgements(ctx)
	return cmp.Or(err, unread)
}

func (e *execution) verify(ctx context.Context, verify *spec.Verify, view process.Confinement) record.Verification {
	// A scenario that expects a timeout may have a very short one.
	ctx, cancel := context.WithTimeout(ctx, max(e.job.Scenario.Timeout, 30*time.Second))
	defer cancel()
	setting := e.setting
	setting.Agent, setting.Input = e.job.Scenario.Agent, user.Text(e.job.Scenario.Input)
	command := setting.Command(verify.Command)
	command.Redactor, command.Confinement = e.config.Redactor, view
	exit, err := process.Run(ctx, command)
	result := record.Verification{Name: verify.Name, ExitCode: exit.Code, Output: exit.Stdout.Join(exit.Stderr)}
	e.config.Redactor.Struct(&result.Output) // no condition reads it, and a failure quotes only its last line, which may be a secret's
	if err != nil {
		result.Problem = "the command gave no result: " + err.Error()
	}
	return result
}
