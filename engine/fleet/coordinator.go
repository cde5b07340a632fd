package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/internal/trial"
	"github.com/preflight/preflight/engine/record"
)

// maxLost limits the workers that one trial may lose, in case it is what crashes them.
const maxLost = 3

// A Coordinator is the [engine.Fleet] that sends trials over a transport.
type Coordinator struct{ Transport Transport }

// Executor implements [engine.Fleet].
func (c Coordinator) Executor(run *engine.Run) engine.Executor {
	return (&dispatcher{c.Transport, run, newRunInfo(run)}).dispatch
}

type dispatcher struct {
	transport Transport
	run       *engine.Run
	runInfo   *runInfo
}

func newRunInfo(run *engine.Run) *runInfo {
	m, config, inputs := &run.Folder.Manifest, run.Plan.Config(), run.Plan.Inputs()
	b := &runInfo{
		Session: rand.Text(), Selection: inputs.Selection, Shard: inputs.Shard, Values: map[string]any{}, Traced: config.Traced,
		Manifest: record.Manifest{
			RunID: m.RunID, Seed: config.Seed, SuiteDigest: m.SuiteDigest, VariablesDigest: m.VariablesDigest,
			Provenance: record.Provenance{Version: engine.Version(), Agents: m.Provenance.Agents},
		},
	}
	config.Redactor.Struct(&b.Selection)
	for name, value := range config.Suite.Vars {
		if !slices.Contains(config.Suite.Sensitive, name) && len(config.Redactor.Leaks(value)) == 0 {
			b.Values[name] = value
		}
	}
	return b
}

// dispatch runs the trial on a worker, and retries it if the worker is lost before any side effect.
func (d *dispatcher) dispatch(ctx context.Context, job trial.Job) (trial.Result, error) {
	plan, progress := d.run.Plan, d.run.Options.Progress
	for lost := 1; ; lost++ {
		started := time.Now()
		remote := &remoteExecution{run: d.run, runInfo: d.runInfo, job: job, waits: job.Slot.Waits()}
		result, err := remote.send(ctx, d.transport)
		action := remote.close()
		switch {
		case err == nil:
			return result, nil
		case ctx.Err() != nil && (action == "" || stopped(ctx)):
			return trial.Result{}, nil
		case action != "":
			// Record this even if the run is ending, or --resume would repeat the side effect.
			if !errors.Is(err, ErrWorkerLost) {
				err = fmt.Errorf("%w (%w)", ErrWorkerLost, cmp.Or(context.Cause(ctx), err))
			}
			err = fmt.Errorf("%w after the trial had begun to %s. It may have touched a real system, so it was not run again; check that system by hand", err, action)
		case !errors.Is(err, ErrWorkerLost):
			return trial.Result{}, &fleetError{err}
		case lost == maxLost:
			err = fmt.Errorf("%w, for the last of %d times, so the trial was given up; see whether it runs workers out of memory", err, maxLost)
		default:
			progress.Note(plan.Redact(fmt.Sprintf("%s #%d runs again: %v", job.ScenarioID, job.Index, err)))
			if err := job.Slot.Take(ctx); err != nil {
				return trial.Result{}, nil // the run is ending
			}
			progress.Started(job.ScenarioID, job.Index)
			continue
		}
		return plan.Config().Lost(job, started, err), nil
	}
}

// A fleetError is a failure of the transport or a refusal by a worker. It ends the run.
type fleetError struct{ error }

// stopped reports whether ctx ended for a cause other than a fleetError, such as an interrupt.
func stopped(ctx context.Context) bool {
	_, byFleet := errors.AsType[*fleetError](context.Cause(ctx))
	return !byFleet
}
