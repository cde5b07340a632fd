package engine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/preflight/preflight/engine/internal/trial"
	"github.com/preflight/preflight/engine/record"
)

// finish takes a job to its verdict. If the agent leaves before a person has
// decided, the trial is parked, and run again once they have.
func (r *Run) finish(ctx context.Context, job trial.Job, written []record.LiveWrite) error {
	for {
		result, err := r.Plan.config.Contain(job, func() (trial.Result, error) { return r.executeUnlessCutOff(ctx, job, written) })
		if result.Trial == nil {
			return err
		}
		store := r.Folder.Append
		if len(result.Unheard) > 0 {
			store = r.Folder.Park
		}
		if err := store(result.Trial); err != nil {
			return fmt.Errorf("cannot record a trial in %s: %w", r.Folder.Dir, err)
		}
		if len(result.Unheard) == 0 {
			r.traces.Export(result.Trial)
			r.Options.Progress.Finished(result.Trial)
			return nil
		}

		job.Parked = append(job.Parked, *result.Trial)
		job.Slot.Free()
		for _, ticket := range result.Unheard {
			select {
			case <-ticket.Done():
			case <-ctx.Done():
				return nil
			}
		}
		if err := job.Slot.Take(ctx); err != nil {
			return nil // the run is ending, and a resume takes the trial up
		}
	}
}

// executeUnlessCutOff does not repeat a trial that an earlier runner left in the middle of its live writes.
func (r *Run) executeUnlessCutOff(ctx context.Context, job trial.Job, written []record.LiveWrite) (trial.Result, error) {
	r.Options.Progress.Started(job.ScenarioID, job.Index)
	if len(written) == 0 {
		return r.execute(ctx, job)
	}
	var tools []string
	for _, write := range written {
		if !write.Unknown {
			tools = append(tools, write.Tool)
		}
	}
	why := trial.CutOffError(tools)
	if tools == nil {
		why = errors.New("the run's note of a live write was damaged, and may have been this trial's. It is not run, as that could repeat the write; check the live system by hand, and start a new run")
	}
	return r.Plan.config.Lost(job, written[0].At, why), nil
}

func (r *Run) localExecutor(shared *trial.SharedResources) Executor {
	return func(ctx context.Context, job trial.Job) (trial.Result, error) {
		result := r.Plan.config.Execute(ctx, job, trial.Host{
			Shared: shared, Broker: r.Options.Broker, Note: r.Options.Progress.Note,
			Announce: func(effect trial.SideEffect) error { return r.NoteSideEffect(job, effect) },
			Waiting:  func(policy string) { r.Options.Progress.Waiting(job.ScenarioID, job.Index, policy) },
		})
		if result.NoRoom != nil { // the trial is left for a resume
			return trial.Result{}, fmt.Errorf("trials cannot have their folders in %s: %w; make room there, or set TMPDIR to another folder", os.TempDir(), result.NoRoom)
		}
		return result, nil
	}
}

// NoteSideEffect must come before a side effect. Once it has returned for a live write, no resume repeats the trial.
func (r *Run) NoteSideEffect(job trial.Job, effect trial.SideEffect) error {
	if effect.LiveTool == "" {
		return nil
	}
	return r.Folder.Intend(record.LiveWrite{Scenario: job.ScenarioID, Index: job.Index, Tool: effect.LiveTool, At: time.Now().UTC()})
}
