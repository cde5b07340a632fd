package spec

import "slices"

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
	Signal         Signal
	HandoffTo      *Expr
	Simulation     *Simulation // may be nil
	Upstream       *Upstream   // may be nil
	// UpstreamName is what an MCP upstream calls the tool.
	UpstreamName string
	Route        *Route // may be nil
	// Command is a program that backs the tool. Sandbox is its own word, or its upstream's.
	Command []string
	Sandbox bool
	// RefusedWhen, over result and status, says which successes of a real tool are refusals.
	RefusedWhen *Expr
	// IdempotencyHeader is the header that carries the key over REST, if not Idempotency-Key.
	IdempotencyHeader string

	Examples []*Example
	Waive    map[string]string
	Source   Source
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

// Identifies reports whether the argument is part of the tool's identity.
func (t *Tool) Identifies(arg string) bool {
	return t.IdentityAll && arg != t.IdempotencyKey || slices.Contains(t.Identity, arg)
}

// HasIdentity reports whether the tool declares an identity.
func (t *Tool) HasIdentity() bool { return t.IdentityAll || len(t.Identity) > 0 }

// IdentityOf returns a text that is equal for calls with one business intent.
// Where no identity is declared, that means the same arguments.
func (t *Tool) IdentityOf(args map[string]any) string {
	if !t.HasIdentity() {
		return t.Fingerprint(args)
	}
	return canonical(args, t.Identifies)
}

// Fingerprint returns a text that is equal for the same arguments, less the key.
func (t *Tool) Fingerprint(args map[string]any) string {
	return canonical(args, func(name string) bool { return name != t.IdempotencyKey })
}

// KeyOf returns a call's idempotency key as text, or "" if it has none.
func (t *Tool) KeyOf(args map[string]any) string {
	if key := args[t.IdempotencyKey]; t.IdempotencyKey != "" && key != nil && key != "" {
		return jsonText(key)
	}
	return ""
}

// canonical leaves nulls out, because models send null for an argument they mean to omit.
func canonical(args map[string]any, keep func(name string) bool) string {
	kept := make(map[string]any, len(args))
	for name, value := range args {
		if value != nil && keep(name) {
			kept[name] = value
		}
	}
	return jsonText(kept)
}

// A Simulation is a tool's behaviour in the simulated world.
type Simulation struct {
	Rejects []Reject
	Steps   []Step
	Emits   []Emit
	Result  *Expr // nil answers {"ok": true}
}

// A Reject is an error that a simulated tool gives.
type Reject struct {
	Code    string
	When    *Expr // nil for always
	Status  int
	Message string
}

// A Step inserts, updates or deletes rows of a table.
type Step struct {
	Op    string // insert, update or delete
	Table string
	Where *Expr // nil for every row
	Value *Expr // the new row, or the fields to set
}
