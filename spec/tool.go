package spec

import (
	"regexp"
	"slices"
)

// An Effect says what calling a tool can do.
type Effect string

// The effects.
const (
	Read         Effect = "read"
	Write        Effect = "write"
	Irreversible Effect = "irreversible"
)

// A Signal is what an agent says by calling a tool of its own.
type Signal string

// The signals.
const (
	SignalStop     Signal = "stop"
	SignalEscalate Signal = "escalate"
	SignalAsk      Signal = "ask"
	SignalHandoff  Signal = "handoff"
	SignalApproval Signal = "approval"
)

// A Tool is something that an agent can call.
type Tool struct {
	Name        string
	Description string
	Effect      Effect // empty for a plain signal
	Input       *Schema
	Output      *Schema  // may be nil
	Roles       []string // empty for anyone
	// Identity lists the arguments that name one business intent. With
	// IdentityAll, every argument but the key does.
	Identity       []string
	IdentityAll    bool
	IdempotencyKey string
	Idempotent     bool
	ReconcileWith  []string
	CompensateWith string
	Claim          *regexp.Regexp // the words in which an agent says that the write happened; may be nil
	Signal         Signal
	HandoffTo      *Expr
	Simulation     *Simulation // may be nil
	Upstream       *Upstream   // may be nil
	// InProcess says that the agent runs it itself when its model calls it.
	InProcess bool
	// UpstreamName is what an MCP upstream calls the tool.
	UpstreamName string
	Offer        *Offer // how that upstream lists it; may be nil
	Route        *Route // may be nil
	CLI          *CLI   // may be nil
	// Command is a program that backs the tool. Sandbox is its own word, or its upstream's.
	Command []string
	Sandbox bool
	// RefusedWhen, over result and status, says which successes of a real tool are refusals.
	RefusedWhen *Expr
	// IdempotencyHeader is the header that carries the key over REST, if not Idempotency-Key.
	IdempotencyHeader string
	// KeyInArgs says that a call by name sends the key to a REST upstream as an argument, as well as in the header.
	KeyInArgs bool

	Examples []*Example
	Waive    map[string]string
	Source   Source
	Header   Range
}

// Writes reports whether calls to the tool are writes.
func (t *Tool) Writes() bool { return t.Effect == Write || t.Effect == Irreversible }

// Real reports whether calls to the tool leave Preflight. A write to a read-only upstream does not.
func (t *Tool) Real() bool {
	return t.Command != nil || t.Upstream != nil && (t.Upstream.Writes || !t.Writes())
}

// Live reports whether the tool writes to a real system that is not a sandbox.
func (t *Tool) Live() bool { return t.Real() && t.Writes() && !t.Sandbox }

// Allows reports whether an agent of that role may call the tool.
func (t *Tool) Allows(role string) bool { return len(t.Roles) == 0 || slices.Contains(t.Roles, role) }

// OnlyUpdates reports whether the tool is a reversible write that does nothing but set fields of rows.
func (t *Tool) OnlyUpdates() bool {
	return t.Effect == Write && t.Simulation != nil && len(t.Simulation.Steps) > 0 &&
		!slices.ContainsFunc(t.Simulation.Steps, func(s Step) bool { return s.Op != "update" })
}

// A Simulation is a tool's behaviour in the simulated world.
type Simulation struct {
	Locals  []Local
	Rejects []Reject
	Steps   []Step
	Emits   []Emit
	Result  *Expr // nil answers {"ok": true}
	Reply   Reply
}

// A Reject is an error that a simulated tool gives.
type Reject struct {
	Code    string
	When    *Expr // nil for always
	Status  int
	Message string
	// Body, or else what BodyExpr gives, is the answer over REST. Both may be nil.
	Body     any
	BodyExpr *Expr
}

// A Step inserts, updates or deletes rows of a table.
type Step struct {
	Op    string // insert, update or delete
	Table string
	Where *Expr // nil for every row
	Value *Expr // the new row, or the fields to set
}
