package trial

import (
	"context"
	"fmt"
	"time"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/spec"
)

// hookTimeout bounds a setup or teardown command.
const hookTimeout = 5 * time.Minute

// runSetup runs the scenario's setup. Its teardown runs whatever becomes of that, or of the run.
func (e *execution) runSetup(ctx context.Context) (teardown func(), err error) {
	if e.config.Replaying() {
		return nil, nil
	}
	teardown = func() {
		for _, hook := range e.job.Scenario.Teardown {
			if err := e.runHook(context.WithoutCancel(ctx), hook); err != nil {
				e.problem(fmt.Errorf("the teardown failed: %w", err), hook.Source)
			}
		}
	}
	for _, hook := range e.job.Scenario.Setup {
		if err := e.runHook(ctx, hook); err != nil {
			return teardown, fmt.Errorf("the setup failed: %w", err)
		}
	}
	return teardown, nil
}

// runHook gives the command the agent's folder and variables, and every secret, as it is the suite's own.
func (e *execution) runHook(ctx context.Context, hook *spec.Hook) error {
	ctx, cancel := context.WithTimeout(ctx, hookTimeout)
	defer cancel()
	defer e.config.Programs.Forget() // it may install or remove an agent
	command := e.settingOf(e.job.Scenario.Agent, e.job.Scenario.Input, 1).WithAllSecrets().Command(hook.Command)
	command.Redactor = e.config.Redactor
	return process.Succeed(ctx, command)
}
