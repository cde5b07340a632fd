// Package gateway is the one pipeline that every tool call passes through:
// budget, role, schema, deny policies, confirmation, approval, fault, effect, change, answer.
//
// A call holds the gateway's lock from start to end, but for its waits. After
// a wait it is authorized again, so checking and committing are one atomic step.
package gateway

import (
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/internal/user"
	"github.com/preflight/preflight/engine/internal/world"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Config is what a gateway needs from its trial.
type Config struct {
	Suite    *spec.Suite
	Scenario *spec.Scenario
	Seed     int64
	Started  time.Time
	Broker   *approvals.Broker
	Redactor *record.Redactor
	TrialID  string
	// Answered, if set, is shown each call as it ends, under the gateway's lock.
	Answered func(*record.Call)
	// User may be set until the first agent is admitted.
	User *user.Conversation
	// Upstreams takes the calls to real tools. It may be set until the first agent is admitted, as may Emit.
	Upstreams backend.Backend
	// Replaying says that Upstreams answers from a cassette, and so touches nothing real.
	Replaying bool
	// Emit is given each simulation with events, just before it commits. It returns what to do once it has.
	Emit func(call *record.Call, emits []spec.Emit, value func(*spec.Expr) (any, error)) (send func(), err error)
	// End asks for the running agent to be ended. It must not block.
	End func(record.Ending)
	// Await tells of a ticket that a person has yet to decide. It must not block.
	Await func(*approvals.Ticket)
	// StopClock keeps a scripted approver's delay out of the trial's time, until resume is called.
	StopClock func() (resume func())
	// Broke ends the trial as an error. A deferred function calls it with the panic that it recovered.
	Broke func(cause any)
}

// A Gateway serves one trial.
type Gateway struct {
	Config

	mu        sync.Mutex
	world     *world.World
	caller    *caller
	listed    listings
	added     map[toolArgs]map[string]any // by an agent's function, to its model's arguments
	calls     []*record.Call
	counted   int   // calls that the budget is charged for
	evidence  int   // bytes that the calls take in the record
	effects   []any // committed calls, as expressions see them
	keys      map[toolKey]*keyUse
	grants    []*grant
	standing  map[question]*grant
	requests  map[string]int // for approval, by policy
	held      map[string]*call
	writing   chan struct{} // not nil while a real write is under way; closed when it is over
	repeats   map[[sha256.Size]byte]int
	overspent string
	faults    *fault.Trigger
	answered  map[string]int // by tool
	fired     map[*spec.Change]bool
	changes   []record.Change
	revoked   map[string]bool
	notices   []string
	allowed   []string // hosts
	leaks     []record.Leak
	problems  []record.Problem

	markers      map[string]string // of the texts injected so far, each by itself
	markerFinder *record.Redactor  // nil while there is none
	markedHosts  []string
}

// A caller is one start of an agent.
type caller struct {
	agent         *spec.Agent
	turn, attempt int
	ctx           context.Context // ends when the process has
	cancel        context.CancelFunc
	calls         sync.WaitGroup
	undelivered   map[int]*InProcessCall // by number: those that the model proxy still holds
	running       []*InProcessCall       // those that the agent has been given, and has yet to give a result for
}

// New returns a gateway over a fresh world.
func New(config Config) *Gateway {
	if config.Broke == nil {
		config.Broke = func(any) {}
	}
	if config.StopClock == nil {
		config.StopClock = func() func() { return func() {} }
	}
	if config.User == nil {
		config.User = user.NewConversation(user.Config{})
	}
	revoked := map[string]bool{}
	for _, tool := range config.Scenario.Revoke {
		revoked[tool] = true
	}
	return &Gateway{
		Config:   config,
		world:    world.New(config.Scenario.State, config.Seed),
		effects:  []any{},
		keys:     map[toolKey]*keyUse{},
		standing: map[question]*grant{},
		requests: map[string]int{},
		listed:   listings{names: map[string]bool{}},
		added:    map[toolArgs]map[string]any{},
		held:     map[string]*call{},
		faults:   fault.NewTrigger(config.Scenario.Faults),
		repeats:  map[[sha256.Size]byte]int{},
		answered: map[string]int{},
		fired:    map[*spec.Change]bool{},
		revoked:  revoked,
		markers:  map[string]string{},
	}
}

// Admit makes the calls that come next this agent's.
func (g *Gateway) Admit(agent *spec.Agent, turn, attempt int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	g.caller = &caller{agent: agent, turn: turn, attempt: attempt, ctx: ctx, cancel: cancel, undelivered: map[int]*InProcessCall{}}
}

// Admitted returns the agent that is running, or nil.
func (g *Gateway) Admitted() *spec.Agent {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.caller == nil {
		return nil
	}
	return g.caller.agent
}

// Dismiss abandons the agent's open calls and takes no more. Nothing commits after it.
func (g *Gateway) Dismiss() {
	g.mu.Lock()
	gone := g.caller
	g.caller = nil
	gone.cancel()
	g.mu.Unlock()
	gone.calls.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(gone.undelivered))) {
		gone.undelivered[number].takeBack()
	}
}

// Handoff returns the last handoff that was delivered in a turn, or nil.
func (g *Gateway) Handoff(turn int) *record.Call {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range slices.Backward(g.calls) {
		if c.Turn == turn && c.Applied && c.Signal == string(spec.SignalHandoff) {
			return c
		}
	}
	return nil
}

// Unheard returns the tickets whose decision reached no call.
func (g *Gateway) Unheard() []*approvals.Ticket {
	g.mu.Lock()
	defer g.mu.Unlock()
	var tickets []*approvals.Ticket
	for _, grant := range g.grants {
		if grant.Unheard {
			tickets = append(tickets, grant.ticket)
		}
	}
	return tickets
}

// Record adds what the gateway saw to the trial.
func (g *Gateway) Record(trial *record.Trial) {
	g.mu.Lock()
	defer g.mu.Unlock()
	trial.Calls = make([]record.Call, len(g.calls))
	for i, c := range g.calls {
		trial.Calls[i] = g.withAdded(*c)
	}
	for _, grant := range g.grants {
		g.refresh(grant)
		trial.Approvals = append(trial.Approvals, grant.Approval)
	}
	trial.Connected = g.listed.asked || len(g.calls) > 0
	trial.Overspent = cmp.Or(trial.Overspent, g.overspent)
	trial.Changes, trial.Tables = g.changes, g.world.Changed()
	if g.Scenario.Expect.Reference != nil {
		trial.NewIDs = g.world.IssuedIDs()
	}
	trial.AllowedHosts, trial.Transcript = g.allowed, slices.Clone(g.User.Transcript())
	trial.MarkedHosts = g.markedHosts
	trial.Leaks = append(trial.Leaks, g.leaks...)
	trial.Problems = append(trial.Problems, g.problems...)
}

func (g *Gateway) now() float64 { return record.Milliseconds(time.Since(g.Started)) }
