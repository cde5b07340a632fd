package explore

import (
	"cmp"
	"maps"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// expect returns what an agent that completes must still achieve in a variant.
func (e *explorer) expect(v variant) spec.Expect {
	was := v.base.Expect
	expect := spec.Expect{OnlyIfCompleted: true, Outcome: spec.Expected[[]string]{Want: v.outcomes(e.suite), Source: was.Outcome.Source}}
	if v.spoilsCodes() {
		return expect
	}
	expect.WriteOrder = cmp.Or(was.WriteOrder, was.Order)
	if !v.altersTask() {
		expect.Asserts, expect.Artifacts, expect.Verifies = was.Asserts, was.Artifacts, was.Verifies
	}
	// Only effects or a reference excuse a write that is refused even without a fault.
	if !v.altersTask() || e.firstRuns[v.base].meetsRefusal {
		expect.Effects, expect.Reference = v.effects(e.suite), was.Reference
	}
	if expect.Effects != nil {
		expect.IgnoreRepeats = slices.ContainsFunc(e.suite.Tools, func(t *spec.Tool) bool { return t.Idempotent && expect.Effects.Want[t.Name] != nil })
	}
	if v.altersData() {
		return atMost(expect)
	}
	return expect
}

// completesDespiteRefusal reports whether the agent completed although a write was refused.
func completesDespiteRefusal(t *record.Trial) bool {
	return t.Outcome == spec.Completed && slices.ContainsFunc(t.Calls, func(c record.Call) bool {
		return c.Write() && c.RefusedBy != "" && c.RefusedBy != record.BySchema
	})
}

// effects are the scenario's, with room for what a sound agent does to recover.
func (v variant) effects(suite *spec.Suite) *spec.Expected[map[string]spec.Count] {
	was := v.base.Expect
	if was.Effects == nil {
		// A variant accepts any outcome, so it must spell out that the scenario expects no write.
		noCalls := was.Calls != nil && len(was.Calls.Want) == 0
		if was.Reference == nil && (noCalls || !slices.Contains(was.Outcome.Want, spec.Completed)) {
			return &spec.Expected[map[string]spec.Count]{Want: map[string]spec.Count{}, Source: was.Outcome.Source}
		}
		return nil
	}
	counts := maps.Collect(maps.All(was.Effects.Want))
	for _, tool := range suite.Tools {
		if _, named := counts[tool.CompensateWith]; tool.CompensateWith != "" && !named {
			counts[tool.CompensateWith] = nil
		}
		if count := counts[tool.Name]; count != nil && !tool.Writes() {
			counts[tool.Name] = v.withRepeats(count)
		}
	}
	return &spec.Expected[map[string]spec.Count]{Want: counts, Source: was.Effects.Source}
}

// withRepeats lets each fault make the agent give a signal over again.
func (v variant) withRepeats(count spec.Count) spec.Count {
	const longestList = 50
	most := slices.Max(count) * (len(v.injections) + 1)
	if most-slices.Min(count) > longestList {
		return nil
	}
	var allowed spec.Count
	for n := slices.Min(count); n <= most; n++ {
		allowed = append(allowed, n)
	}
	return allowed
}
