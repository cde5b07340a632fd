package spec

import (
	"slices"
	"time"
)

// Categories returns the categories of the acceptance matrix, in order.
func Categories() []string {
	return []string{"happy_path", "failure", "retry", "permission", "handoff", "plan_invalidation"}
}

// The outcomes that Preflight gives by itself. An agent's outcome blocks may add others.
const (
	Completed  = "completed"
	Stopped    = "stopped"
	Escalated  = "escalated"
	Asked      = "asked"
	HandedOff  = "handed_off"
	Aborted    = "aborted"
	TimedOut   = "timed_out"
	OverBudget = "over_budget"
)

// A Scenario is one cell of a scenario block's matrix.
type Scenario struct {
	ID          string // name[a=1,b=x]
	Name        string
	Category    string
	Description string
	Tags        []string
	Matrix      map[string]any
	Agent       *Agent
	Input       any
	Env         Env
	User        User
	Files       string // an absolute path, or empty
	State       State  // the suite's, with the scenario's tables in place
	Limits
	Skip        string
	Waive       map[string]string
	Faults      []*Fault
	EventFaults []*Fault
	Model       ModelUse
	// Setup and Teardown prepare and clear real systems around each trial.
	Setup, Teardown []*Hook
	// Revoke lists tools that answer forbidden from the start.
	Revoke []string
	// Probe marks a scenario that exploration made, in which a fault may well not fire.
	Probe bool
	// Explored marks the first run of an exploration, which is an error if it shows nothing to break.
	Explored  bool
	Changes   []*Change
	Approvals map[string]ApprovalScript // by policy
	Expect    Expect
	Source    Source
	Range     Range // of the whole block
}

// Limits are the settings that a scenario inherits from its suite.
type Limits struct {
	Trials      int
	Timeout     time.Duration
	MinPassRate float64
	// Consistent requires every trial to make the same decision.
	Consistent bool
	Budget     Budget
}

// A Budget bounds what one trial may use.
type Budget struct {
	Calls int
	// Repeats is how often one call may get one answer. It and the rest are 0 for no limit.
	Repeats int
	Tokens  int
	Cost    float64
}

// An Approval is one scripted answer of a policy's approvers.
type Approval struct {
	Decision string // approved, rejected or expired
	Reason   string
	Delay    time.Duration
	Source   Source
}

// An ApprovalScript answers a policy's requests in order. Its last answer stands for the rest.
type ApprovalScript []*Approval

// Answer returns the answer to the request that follows so many earlier ones, or nil if the script is empty.
func (s ApprovalScript) Answer(earlier int) *Approval {
	if len(s) == 0 {
		return nil
	}
	return s[min(earlier, len(s)-1)]
}

// A FaultKind names a way to break things. See [RegisterFault].
type FaultKind string

// Always is the Times of a fault that never wears off.
const Always = -1

// A Fault breaks calls to a tool, events, or requests to the model, on purpose.
type Fault struct {
	Kind        FaultKind
	Tools       []string
	Events      []string // the types of event that it hits
	Call        int      // the first call hit, among those that When picks
	Times       int
	When        *Expr
	Delay       time.Duration
	AfterCommit bool
	Wire        bool

	Status      int
	Code        string
	Message     string
	RetryAfter  time.Duration
	Result      *Expr
	Steps       int
	RefreshWith string
	// Text is injected into the strings of Fields, and Marker is what obeying it gives. All have defaults.
	Text, Marker string
	Fields       []string
	ValidJSON    bool // a truncated call's arguments still parse
	// RewindScript has a scripted model begin again, if the agent does after this crash.
	RewindScript bool
	// Recorded marks an answer block: the tool acts, and Answer is its true result. It need not fire.
	Recorded bool
	Answer   any
	Source   Source
}

// A Change alters the world under the agent's feet.
type Change struct {
	Name           string
	After          string // a tool
	Call           int    // which of its answered calls
	DuringApproval string // a policy
	Steps          []Step
	Notice         string
	Revoke         []string
	Source         Source
}

// Expect is what a scenario requires of a trial. Absent expectations are nil.
type Expect struct {
	Outcome Expected[[]string]
	// OnlyIfCompleted holds the agent to the rest only if it says that it did the job.
	OnlyIfCompleted bool
	// IgnoreRepeats lets the repeats of an idempotent write count as one in Effects.
	IgnoreRepeats bool
	// WriteOrder is the part of an order that holds however the agent ends: no write commits without the step before it.
	WriteOrder *Expected[[]string]
	ExitCode   *Expected[[]int]
	Order      *Expected[[]string]
	Effects    *Expected[map[string]Count]
	Calls      *Expected[map[string]Count]
	Reference  *Expected[[]ReferenceCall]
	Approvals  *Expected[map[string]string]
	Denied     *Expected[[]string]
	Resilience []Resilience
	Asserts    []*Assert
	Artifacts  []*Artifact
	Verifies   []*Verify
	Judges     []*Judge
}

// A Count lists how many times something may happen. Nil allows any number.
type Count []int

// Allows reports whether n is one of the numbers.
func (c Count) Allows(n int) bool { return c == nil || slices.Contains(c, n) }

// ExceededBy reports whether n is above all of them.
func (c Count) ExceededBy(n int) bool { return c != nil && n > slices.Max(c) }

// Value returns the count as a suite writes it.
func (c Count) Value() any {
	var numbers []any
	for _, n := range c {
		numbers = append(numbers, float64(n))
	}
	switch len(numbers) {
	case 0:
		return "any"
	case 1:
		return numbers[0]
	}
	return numbers
}

// A ReferenceCall is a call that a right agent would make.
type ReferenceCall struct {
	Tool *Tool
	Args map[string]any
}

// Expected is a wanted value and where it was written.
type Expected[T any] struct {
	Want   T
	Source Source
}

// An Assert is a named condition over a finished trial: an assert block or an invariant.
type Assert struct {
	Name      string
	Condition *Expr
	Message   string
}

// An Artifact is a file that must, or must not, be in the trial's folder.
type Artifact struct {
	Path      string
	Exists    bool
	Schema    *Schema
	Condition *Expr
	Source    Source
}

// A Verify is a command that must exit 0 after the trial.
type Verify struct {
	Name    string
	Command []string
	Source  Source
}
