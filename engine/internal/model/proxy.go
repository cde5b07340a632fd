// Package model is the proxy between an agent and its model. It counts what is
// used, breaks requests on purpose, and can answer from a script.
package model

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Config is what one trial's proxy is given.
type Config struct {
	Model     *spec.Model // may be nil if the scenario has a script
	Scenario  *spec.Scenario
	Gateway   *gateway.Gateway // takes the calls to in-process tools
	Secrets   map[string]string
	Redactor  *record.Redactor
	Transport http.RoundTripper
	// Reported says whether an error of the transport is a problem of the trial's already.
	Reported func(error) bool
	// Steady takes out of a prompt what differs from trial to trial.
	Steady func(string) string
	Now    func() float64
	End    func(record.Ending)
}

// A Proxy serves one trial.
type Proxy struct {
	Config
	closing  context.Context
	close    context.CancelFunc
	inFlight sync.WaitGroup

	mu        sync.Mutex
	calls     []record.ModelCall
	faults    *fault.Trigger
	turns     int                 // of the script that have been given
	attempt   int                 // of the agent that was given the latest
	callsOf   map[string][]string // the ids of the tool calls in each scripted response
	overspent string
	ranOut    bool
	leaks     []record.Leak
	// unserved says, by service, why the real API failed the latest request for a reason that is not the scenario's.
	unserved map[string]string

	asked    []askedCall
	answered map[string]bool // by the id of a call
	// The rest is for suites with in-process tools.
	intercepts bool
	delivered  map[string][]deliveredCall // by id
	unfinished map[retryKey]*interception
	unfollowed string // why a request was refused
}

// New returns a proxy.
func New(config Config) *Proxy {
	p := &Proxy{Config: config, faults: fault.NewTrigger(config.Scenario.Model.Faults), callsOf: map[string][]string{}, unserved: map[string]string{}}
	p.answered, p.delivered, p.unfinished = map[string]bool{}, map[string][]deliveredCall{}, map[retryKey]*interception{}
	p.intercepts = config.Gateway.Suite.HasInProcessTools()
	p.closing, p.close = context.WithCancel(context.Background())
	return p
}

// Variables returns those that point SDKs at a proxy that is served at base.
func Variables(base string) map[string]string {
	return map[string]string{
		"OPENAI_BASE_URL": base + "/openai/v1", "OPENAI_API_BASE": base + "/openai/v1",
		"ANTHROPIC_BASE_URL": base + "/anthropic", "ANTHROPIC_API_URL": base + "/anthropic",
	}
}

// Close ends the requests in flight, and adds to the trial what the proxy saw.
func (p *Proxy) Close(trial *record.Trial) {
	p.mu.Lock()
	p.close()
	trial.Leaks = append(trial.Leaks, p.leaks...)
	if p.unfollowed != "" {
		trial.Problems = append(trial.Problems, record.Problem{Message: p.unfollowed, Source: record.Source(p.Scenario.Source)})
	}
	p.mu.Unlock()
	p.inFlight.Wait()
	p.completeAsked()
	trial.ModelCalls, trial.Usage = p.calls, summarize(p.calls)
	if trial.Overspent == "" {
		trial.Overspent = p.overspent
	}
	if script := p.Scenario.Model.Script; p.ranOut {
		trial.Problems = append(trial.Problems, record.Problem{
			Message: fmt.Sprintf("the scripted model ran out: the agent asked again after turn %d, its last; add a turn", len(script)),
			Source:  record.Source(script[len(script)-1].Source),
		})
	}
	for _, why := range distinct(slices.Collect(maps.Values(p.unserved))) {
		trial.Problems = append(trial.Problems, record.Problem{Message: why, Source: record.Source(p.Model.Source)})
	}
}

// An exchange is one request on its way through the proxy.
type exchange struct {
	*Proxy
	*request
	w       http.ResponseWriter
	ctx     context.Context
	call    record.ModelCall // Number is 0 for a request that cannot use tokens
	fault   *spec.Fault
	settled bool
	held    *heldAnswer // if not nil, takes the answer unless a fault hits
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(p.closing, cancel)()
	req, refusal := readRequest(w, r)
	x := &exchange{Proxy: p, request: req, w: w, ctx: ctx}
	x.searchForSecrets()
	if refusal != nil {
		x.refuse(*refusal)
		return
	}
	x.noteAnswered()
	if p.intercepts && x.api != other {
		x.intercept()
	} else {
		x.answer()
	}
}

// answer makes one call to the model.
func (x *exchange) answer() {
	refusal := x.admit()
	if refusal != nil {
		x.refuse(*refusal)
		return
	}
	defer x.inFlight.Done()
	defer x.settle()
	if x.held != nil && x.fault == nil {
		x.w = x.held
	}
	switch {
	case x.fault != nil && !fault.Of(x.fault).Model.CutsAnswer:
		x.applyFault()
	case len(x.Scenario.Model.Script) > 0:
		x.answerFromScript()
	default:
		x.forward()
	}
}

// admit numbers the call and picks its fault.
func (x *exchange) admit() *failure {
	x.call = record.ModelCall{API: string(x.api), Streamed: x.streamed, Model: x.model, StartedMS: x.Now()}
	if x.api == other {
		x.call.API = x.path
	} else {
		x.call.PromptFingerprint = x.promptFingerprint(x.Steady)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.closing.Err() != nil {
		return &failure{status: http.StatusBadRequest, message: "Preflight: the trial is over."}
	} else if x.overspent != "" {
		x.End(record.OverBudget)
		return &failure{status: http.StatusBadRequest, message: "Preflight: the trial is over its budget."}
	}
	if x.metered() {
		x.call.Number = len(x.calls) + 1
		x.calls = append(x.calls, x.call)
	}
	if x.api != other {
		x.pickFault()
	}
	x.inFlight.Add(1) // last, or a panic above would keep Close waiting
	return nil
}

// settle records the call, and reports whether the trial is still within its budget.
// It comes before the end of the answer, so that the agent cannot act on one that it could not afford.
func (x *exchange) settle() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.call.Number == 0 {
		return true
	}
	x.call.EndedMS = x.Now()
	if !x.settled {
		x.call.Cost = cost(x.call.Tokens, x.Model.Price(x.call.ServedBy, x.call.Model))
		if x.api != other && x.call.Status == http.StatusOK {
			x.call.ModelFingerprint = x.modelFingerprint(x.call.ServedBy)
		}
	}
	x.calls[x.call.Number-1], x.settled = x.call, true
	if x.overspent == "" {
		x.overspent = overspent(x.calls, x.Scenario.Budget)
		if x.overspent != "" {
			x.End(record.OverBudget)
		}
	}
	return x.overspent == ""
}
