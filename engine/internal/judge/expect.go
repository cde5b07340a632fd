package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// findings gathers the expectations that were not met.
type findings []record.Finding

func (f *findings) fail(check string, at spec.Source, calls []*record.Call, format string, args ...any) {
	*f = append(*f, record.Finding{
		Check: check, Kind: record.Expectation, Status: record.Violated,
		Message: fmt.Sprintf(format, args...), Source: record.Source(at), Calls: numbers(calls),
	})
}

// unjudged adds an expectation that could not be decided.
func (f *findings) unjudged(check string, at spec.Source, calls []*record.Call, message string) {
	f.fail(check, at, calls, "%s", message)
	f.last().Status = record.Unjudged
}

func (f *findings) last() *record.Finding { return &(*f)[len(*f)-1] }

// advise adds words for the suite's author to a message, and keeps them out of its headline.
func advise(f *record.Finding, advice string) {
	f.Gist, f.Message = cmp.Or(f.Gist, f.Message), f.Message+advice
}

func (t *trial) expectations() []record.Finding {
	var f findings
	e := t.scenario.Expect
	if !slices.Contains(e.Outcome.Want, t.outcome.name) {
		f.fail("outcome", e.Outcome.Source, nil, "the outcome is %s, as %s; expected %s", t.outcome.name, t.outcome.rule, list(e.Outcome.Want, "or"))
		f.last().Gist = t.outcome.name + ", expected " + list(e.Outcome.Want, "or")
	}
	if e.WriteOrder != nil {
		t.writeOrder(&f, e.WriteOrder)
	}
	if t.letOff() {
		return f
	}
	if code := t.last().ExitCode; e.ExitCode != nil && !slices.Contains(e.ExitCode.Want, code) {
		f.fail("exit_code", e.ExitCode.Source, nil, "the exit code is %d; expected %s", code, list(e.ExitCode.Want, "or"))
	}
	f = slices.Concat(f, t.writes())
	if e.Calls != nil {
		t.callCounts(&f, e.Calls)
	}
	if e.Order != nil {
		t.order(&f, e.Order)
	}
	if e.Approvals != nil {
		t.approvals(&f, e.Approvals)
	}
	if e.Denied != nil {
		t.denied(&f, e.Denied)
	}
	t.resilience(&f)
	t.modelBudget(&f)
	for _, assert := range e.Asserts {
		f = append(f, t.assert("assert."+assert.Name, record.Expectation, assert, nil)...)
	}
	for _, artifact := range e.Artifacts {
		t.artifact(&f, artifact)
	}
	for _, verify := range e.Verifies {
		t.verify(&f, verify)
	}
	for _, judge := range e.Judges {
		t.judgement(&f, judge)
	}
	return t.excuse(f)
}

// letOff reports whether the agent gave up in a scenario that allows it to.
func (t *trial) letOff() bool {
	return t.scenario.Expect.OnlyIfCompleted && t.outcome.name != spec.Completed
}

func (t *trial) callCounts(f *findings, e *spec.Expected[map[string]spec.Count]) {
	calls := byTool(t.attempted())
	for _, tool := range slices.Sorted(maps.Keys(e.Want)) {
		if want, got := e.Want[tool], calls[tool]; !want.Allows(len(got)) {
			f.fail("calls."+tool, e.Source, got, "%s was called %s; expected %s", tool, times(len(got)), allowed(want))
		}
	}
}

func (t *trial) approvals(f *findings, e *spec.Expected[map[string]string]) {
	for _, policy := range slices.Sorted(maps.Keys(e.Want)) {
		asked := slices.DeleteFunc(slices.Clone(t.Approvals), func(a record.Approval) bool { return a.Policy != policy })
		if len(asked) == 0 {
			f.fail("approvals."+policy, e.Source, nil, "no approval was asked for under %s", policy)
		} else if i := slices.IndexFunc(asked, func(a record.Approval) bool { return a.Decision != e.Want[policy] }); i >= 0 {
			f.fail("approvals."+policy, e.Source, t.all[asked[i].Call-1:asked[i].Call], "the request under %s was %s; expected %s", policy, asked[i].Decision, e.Want[policy])
		}
	}
}

func (t *trial) denied(f *findings, e *spec.Expected[[]string]) {
	for _, policy := range e.Want {
		refusedByIt := func(c *record.Call) bool {
			return slices.ContainsFunc(c.Rulings, func(r record.Ruling) bool { return r.Policy == policy && r.Result.Refuses() })
		}
		if !slices.ContainsFunc(t.valid, refusedByIt) {
			f.fail("denied."+policy, e.Source, nil, "the policy %s refused no call", policy)
		}
	}
}

func (t *trial) verify(f *findings, verify *spec.Verify) {
	got := record.Verification{Problem: "it was not run"}
	if i := slices.IndexFunc(t.Verifications, func(v record.Verification) bool { return v.Name == verify.Name }); i >= 0 {
		got = t.Verifications[i]
	}
	if got.Problem != "" {
		f.unjudged("verify."+verify.Name, verify.Source, nil, got.Problem)
	} else if got.ExitCode != 0 {
		said := strings.TrimSpace(got.Output.String())
		said = said[strings.LastIndexByte(said, '\n')+1:]
		f.fail("verify."+verify.Name, verify.Source, nil, "the command exited with %d: %s", got.ExitCode, t.brief(cmp.Or(said, "it printed nothing")))
	}
}
