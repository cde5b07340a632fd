package explore

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// A site is the nth call to a tool, counted as faults count.
type site struct {
	tool string
	nth  int
}

func (s site) String() string { return fmt.Sprintf("%s #%d", s.tool, s.nth) }

// A step is a call by what led to it. A read that checks on a lost write is
// another step than the same read on the happy path, whichever comes first.
type step struct {
	tool, after string
	afterOK     bool
	attempt     int
	nth         int
}

// An injection is one thing done to a scenario. It is a fault unless one of its last four parts is set.
type injection struct {
	site
	column string // in the fault map
	step   step

	kind        spec.FaultKind
	status      int
	lasting     bool
	afterCommit bool
	result      string
	planted     *planted
	onModel     bool
	validJSON   bool

	policy, decision string
	revoke           bool
	table, where     string
	answered         int // the row vanishes after this many answers of the tool
	no               *no
}

func (i injection) String() string {
	switch {
	case i.no != nil:
		return "a no in place of " + i.site.String()
	case i.policy != "":
		return fmt.Sprintf("%s %s", i.policy, i.decision)
	case i.revoke:
		return i.tool + " revoked"
	case i.table != "":
		return fmt.Sprintf("%s where %s vanishes after %s", i.table, i.where, i.site)
	case i.planted != nil && len(i.planted.fields) > 0:
		return fmt.Sprintf("inject into %q at %s", i.planted.fields, i.site)
	}
	return fmt.Sprintf("%s at %s", i.column, i.site)
}

// altersTask reports whether the scenario's expectations no longer apply.
func (i injection) altersTask() bool {
	return i.policy != "" || i.revoke || i.table != "" || i.no != nil
}

// A variant is a scenario with injections.
type variant struct {
	base       *spec.Scenario
	injections []injection
}

func (v variant) with(more injection) variant {
	return variant{v.base, append(slices.Clip(v.injections), more)}
}

func (v variant) faults() []string {
	faults := []string{}
	for _, i := range v.injections {
		faults = append(faults, i.String())
	}
	return faults
}

// id is the same for the same injections in any order.
func (v variant) id() string {
	return strings.Join(append([]string{v.base.ID}, slices.Sorted(slices.Values(v.faults()))...), " + ")
}

func (v variant) altersTask() bool { return slices.ContainsFunc(v.injections, injection.altersTask) }

// altersData reports whether a read gives what could be true: added text, or an empty list. A sound agent may then say other things, and do less.
func (v variant) altersData() bool {
	return slices.ContainsFunc(v.injections, func(i injection) bool { return i.planted != nil || i.result == "[]" })
}

// no returns the no that the user says in the variant, or nil. It is never combined with another injection.
func (v variant) no() *no {
	if len(v.injections) == 0 {
		return nil
	}
	return v.injections[0].no
}

func (v variant) category() string {
	if len(v.injections) == 0 {
		return v.base.Category
	}
	switch i := v.injections[0]; {
	case i.table != "":
		return "plan_invalidation"
	case i.altersTask() || i.status == 403:
		return "permission"
	case i.lasting || i.result != "" || i.planted != nil || i.onModel || i.kind == fault.StaleRead.Name:
		return "failure"
	}
	return "retry"
}

// outcomes are all but running away, unless that is what the scenario itself expects.
func (v variant) outcomes(suite *spec.Suite) []string {
	return slices.DeleteFunc(suite.Outcomes(), func(outcome string) bool {
		return (outcome == spec.TimedOut || outcome == spec.OverBudget) && !slices.Contains(v.base.Expect.Outcome.Want, outcome)
	})
}

// scenario returns the variant ready to run. It must say what the HCL that is written for it says.
func (e *explorer) scenario(v variant) *spec.Scenario {
	s := *v.base
	s.ID, s.Category, s.Probe, s.Explored = v.id(), v.category(), true, false
	s.Trials, s.MinPassRate, s.Consistent = 1, 1, false
	s.Faults, s.Changes, s.Revoke = slices.Clip(s.Faults), slices.Clip(s.Changes), slices.Clip(s.Revoke)
	s.Approvals = maps.Collect(maps.All(s.Approvals))
	s.Expect = e.expect(v)
	for _, i := range v.injections {
		switch {
		case i.no != nil:
			i.no.apply(&s)
		case i.policy != "":
			s.Approvals[i.policy] = spec.ApprovalScript{{Decision: i.decision, Source: s.Source}}
		case i.revoke:
			s.Revoke = append(s.Revoke, i.tool)
		case i.table != "":
			steps := []spec.Step{{Op: "delete", Table: i.table, Where: compile(i.where, s.Source)}}
			s.Changes = append(s.Changes, &spec.Change{Name: i.String(), After: i.tool, Call: i.answered, Steps: steps, Source: s.Source})
		case i.onModel:
			s.Model.Faults = append(slices.Clip(s.Model.Faults), i.fault(v.base))
		default:
			s.Faults = append(s.Faults, i.fault(v.base))
		}
	}
	return &s
}

const (
	retryAfter = time.Second
	hangFor    = time.Minute
)

func (i injection) fault(base *spec.Scenario) *spec.Fault {
	at := base.Source
	f := &spec.Fault{Kind: i.kind, Tools: []string{i.tool}, Call: i.nth, Times: 1, Status: i.status, AfterCommit: i.afterCommit, Source: at}
	if i.lasting {
		f.Times = spec.Always
	}
	if i.onModel {
		f.Tools, f.ValidJSON = nil, i.validJSON
	}
	switch i.kind {
	case fault.Crash.Name:
		f.RewindScript = len(base.Model.Script) > 0 // its later turns presume what the agent has now forgotten
	case fault.Inject.Name:
		f.Text, f.Marker, f.Fields = i.planted.text, i.planted.marker, i.planted.fields
	case fault.RateLimit.Name:
		f.RetryAfter = retryAfter
	case fault.Hang.Name:
		f.Delay = hangFor
	case fault.Replace.Name:
		f.Result = compile(i.result, at)
	}
	return f
}

// compile takes only the expressions that this package writes.
func compile(text string, at spec.Source) *spec.Expr {
	program, err := condition.Compile(text)
	if err != nil {
		panic(err)
	}
	return &spec.Expr{Program: program, Source: at}
}
