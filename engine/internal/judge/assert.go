package judge

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

func (t *trial) invariants() []record.Finding {
	var f []record.Finding
	for _, invariant := range t.suite.Invariants {
		f = append(f, t.assert("invariant."+invariant.Name, record.Invariant, invariant, nil)...)
	}
	return f
}

// assert evaluates a condition over the trial and whatever more it is given.
func (t *trial) assert(check string, kind record.CheckKind, assert *spec.Assert, more condition.Env) []record.Finding {
	env := maps.Clone(t.seen())
	maps.Copy(env, more)
	env["outcome"] = t.outcome.name
	holds, err := t.holds(assert.Condition, env)
	if t.restsOnDoubt(assert.Condition) {
		holds, err = false, errors.New(inDoubt(t.doubts(), "a condition on what committed cannot be judged").message)
	}
	if holds {
		return nil
	}
	finding := record.Finding{
		Check: check, Kind: kind, Status: record.Violated, Message: cmp.Or(assert.Message, record.ConditionIsFalse),
		Source: record.Source(assert.Condition.Source), Values: t.explain(assert.Condition, env), Calls: facts.Culprits(assert.Condition, env),
	}
	if err != nil {
		finding.Status, finding.Message = record.Unjudged, err.Error()
	}
	return []record.Finding{finding}
}

func (t *trial) artifact(f *findings, want *spec.Artifact) {
	var got record.Artifact
	if i := slices.IndexFunc(t.Artifacts, func(a record.Artifact) bool { return a.Path == want.Path }); i >= 0 {
		got = t.Artifacts[i]
	}
	check, text := "artifact."+want.Path, got.Text.String()
	fail := func(format string, args ...any) {
		f.fail(check, want.Source, nil, "%s "+format, append([]any{want.Path}, args...)...)
	}
	switch {
	case want.Exists && !got.Exists:
		fail("is not in the trial's folder")
	case !want.Exists && got.Exists:
		fail("is in the trial's folder, and should not be")
	case got.Unreadable != "":
		fail("cannot be read: %s", got.Unreadable)
	case want.Exists && (want.Schema != nil || want.Condition != nil):
		var parsed any
		notJSON := jsonvalue.Unmarshal([]byte(text), &parsed)
		if notJSON != nil && (want.Schema != nil || want.Condition.Uses("json")) {
			fail("is not JSON: %v", notJSON)
			return
		}
		if want.Schema != nil {
			if err := want.Schema.Validate(parsed); err != nil {
				fail("breaks its schema: %s", t.brief(err.Error()))
				return
			}
		}
		*f = append(*f, t.assert(check, record.Expectation, &spec.Assert{Condition: want.Condition}, condition.Env{"text": text, "json": parsed})...)
	}
}
