package engine

import (
	"context"
	"time"

	"github.com/preflight/preflight/engine/internal/agent"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// gatherEvidence reads the folder before any verify command can change it.
func (t *trial) gatherEvidence(ctx context.Context) error {
	for _, artifact := range t.scenario.Expect.Artifacts {
		t.record.Artifacts = append(t.record.Artifacts, t.dir.Artifact(artifact.Path))
	}
	leaks, err := t.dir.Leaks(t.redactor)
	t.record.Leaks = append(t.record.Leaks, leaks...)
	for _, verify := range t.scenario.Expect.Verifies {
		if len(t.record.Problems) == 0 && ctx.Err() == nil {
			t.record.Verifications = append(t.record.Verifications, t.verify(ctx, verify))
		}
	}
	return err
}

func (t *trial) verify(ctx context.Context, verify *spec.Verify) record.Verification {
	// A scenario that expects a timeout may have a very short one.
	ctx, cancel := context.WithTimeout(ctx, max(t.scenario.Timeout, 30*time.Second))
	defer cancel()
	setting := t.setting
	setting.Agent, setting.Input = t.scenario.Agent, inputText(t.scenario.Input)
	command := setting.Command(verify.Command)
	command.Redactor = t.redactor
	exit, err := agent.Run(ctx, command)
	result := record.Verification{Name: verify.Name, ExitCode: exit.Code, Output: exit.Stdout.Join(exit.Stderr)}
	t.redactor.Struct(&result.Output) // no condition reads it, and a failure quotes only its last line, which may be a secret's
	if err != nil {
		result.Problem = "the command gave no result: " + err.Error()
	}
	return result
}
