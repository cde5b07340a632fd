package engine

import (
	"errors"
	"fmt"

	"github.com/preflight/preflight/engine/record"
)

// A place is a trial's position in a run, by the scenario's id as it is recorded.
type place struct {
	scenarioID string
	index      int
}

// A past is what an unfinished trial did under an earlier runner.
type past struct {
	parked  []record.Trial
	written []record.LiveWrite
}

func progressOf(folder *record.Folder) (finished map[place]bool, pasts map[place]past, err error) {
	finished, pasts = map[place]bool{}, map[place]past{}
	for trial, err := range folder.Trials() {
		if err != nil {
			return nil, nil, err
		}
		finished[place{trial.Scenario, trial.Index}] = true
	}
	for trial, err := range folder.Parked() {
		if err != nil {
			return nil, nil, err
		}
		if at := (place{trial.Scenario, trial.Index}); !finished[at] {
			pasts[at] = past{parked: append(pasts[at].parked, *trial)}
		}
	}
	for write, err := range folder.LiveWrites() {
		if err != nil {
			return nil, nil, err
		}
		for _, at := range possibleWriters(write, &folder.Manifest) {
			if !finished[at] {
				pasts[at] = past{pasts[at].parked, append(pasts[at].written, *write)}
			}
		}
	}
	return finished, pasts, nil
}

// possibleWriters returns the trial that made a live write, or all trials if the note of it was damaged.
func possibleWriters(write *record.LiveWrite, manifest *record.Manifest) (places []place) {
	if !write.Unknown {
		return []place{{write.Scenario, write.Index}}
	}
	for _, s := range manifest.Scenarios {
		for i := range s.Trials {
			places = append(places, place{s.ID, s.Offset + i + 1})
		}
	}
	return places
}

// Resumes returns an error that says what changed, unless the plan is that of the earlier run.
func (p *Plan) Resumes(earlier *record.Manifest) error {
	now := p.Manifest("", nil)
	switch {
	case earlier.Purpose != "":
		return fmt.Errorf("only a plain run can be resumed, and its purpose was %s", earlier.Purpose)
	case earlier.Merged != nil:
		return errors.New("it was merged from shards, so resume those and merge them again")
	case now.SuiteDigest != earlier.SuiteDigest || len(now.OtherFiles) > len(earlier.OtherFiles):
		return errors.New("the suite has changed since it began")
	case now.VariablesDigest != earlier.VariablesDigest:
		return errors.New("the variables are not those that it began with")
	case now.Replayed != earlier.Replayed:
		return errors.New("it cannot be part replayed and part real")
	case !SameAgents(&now, earlier):
		return errors.New("the agent's code, commit or listed files have changed, and one report cannot vouch for two agents")
	case now.Seed != earlier.Seed:
		return fmt.Errorf("the seed was %d", earlier.Seed)
	case (now.Shard == nil) != (earlier.Shard == nil) || now.Shard != nil && (now.Shard.Index != earlier.Shard.Index || now.Shard.Of != earlier.Shard.Of):
		return errors.New("the shard is not the one that it began with")
	case !sameTrials(now.Scenarios, earlier.Scenarios):
		return errors.New("the selection of scenarios or trials is not the one that it began with")
	}
	return nil
}
