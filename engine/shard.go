package engine

import (
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A Shard is one of the parts into which a selection is cut. The zero Shard is the whole.
type Shard struct{ Index, Of int }

// share returns the shard's part of each scenario that it has a part of.
func (s Shard) share(whole []record.Scenario) map[string]record.Scenario {
	total := 0
	for _, scenario := range whole {
		total += scenario.Trials
	}
	load, own := make([]int, s.Of), map[string]record.Scenario{}
	for _, scenario := range whole {
		// A pass rate and consistency are judged over all of a scenario's trials. Cut up, each part could pass.
		parts := 1
		if scenario.Trials*s.Of > total && scenario.MinPassRate == 1 && !scenario.Consistent {
			parts = min(s.Of, scenario.Trials)
		}
		first := slices.Index(load, slices.Min(load))
		for i := range parts {
			part, shard := scenario, (first+i)%s.Of
			part.Offset = scenario.Trials * i / parts
			part.Trials = scenario.Trials*(i+1)/parts - part.Offset
			load[shard] += part.Trials
			if shard == s.Index-1 {
				own[part.ID] = part
			}
		}
	}
	return own
}

// cut leaves the plan with the shard's scenarios.
func (p *Plan) cut(shard Shard) {
	own := shard.share(Describe(p.scenarios, p.selection.Trials))
	p.shard, p.whole = shard, p.scenarios
	p.scenarios = slices.DeleteFunc(slices.Clone(p.whole), func(s *spec.Scenario) bool { return own[s.ID].ID == "" })
}

// shardManifest describes all that the shards have in common, so that any of them can stand for the whole in a merge.
func (p *Plan) shardManifest(path string, options *record.Options) record.Manifest {
	whole := *p
	whole.shard, whole.scenarios = Shard{}, p.whole
	manifest := whole.Manifest(path, options)
	manifest.Shard = &record.Shard{Index: p.shard.Index, Of: p.shard.Of, Whole: manifest.Scenarios}
	manifest.Scenarios = []record.Scenario{}
	own := p.shard.share(manifest.Shard.Whole)
	for _, scenario := range manifest.Shard.Whole {
		if part, ok := own[scenario.ID]; ok {
			manifest.Scenarios = append(manifest.Scenarios, part)
		}
	}
	return manifest
}
