// Package explore finds the failures that nobody wrote, by running scenarios again with each of their calls broken in turn.
package explore

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/internal/cassette"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Options say how far to search.
type Options struct {
	Depth int // the most faults at once
	// Random, if not 0, samples that many variants in place of trying them all.
	Random   int
	Seed     int64
	Hang     bool
	Parallel int
	// The limits end the search, but not the shrinking of what it found. A MaxCost of 0 is none.
	MaxTrials int
	MaxTime   time.Duration
	MaxCost   float64
	Note      func(string)
}

// Check returns an error if exploring the suite could write to a real system.
func Check(suite *spec.Suite) error {
	if i := slices.IndexFunc(suite.Tools, (*spec.Tool).Live); i >= 0 {
		tool := suite.Tools[i]
		return fmt.Errorf("%s:%d: exploring would repeat %s against a real system; simulate it over a read-only upstream, or set sandbox = true if it is one", tool.Source.File, tool.Source.Line, tool.Name)
	}
	return nil
}

type explorer struct {
	Options
	suite  *spec.Suite
	plan   *engine.Plan
	folder *record.Writer
	began  time.Time
	// answers holds what the models have said, for every variant that asks the same.
	answers *cassette.Answers

	mu       sync.Mutex
	waiting  map[string]*probe // by the id that the folder records
	probes   map[string]*probe // by the variant's id
	order    []*probe
	cutShort string
	bills    map[*probe]bill // of each one's first trial
	// cost is of all trials, and dearest of one.
	cost, dearest float64
	costUnknown   bool
	confirming    int // the requests that the reruns paid for
	firstRuns     map[*spec.Scenario]firstRun
}

// Run explores the plan's scenarios, which the folder must plan one trial of
// each. It returns what it found, and the findings as scenarios for [WriteFindings].
func Run(ctx context.Context, suite *spec.Suite, plan *engine.Plan, folder *record.Writer, options Options) (*record.Exploration, []byte, error) {
	e := &explorer{Options: options, suite: suite, plan: plan, folder: folder, began: time.Now(), waiting: map[string]*probe{}, probes: map[string]*probe{}}
	e.firstRuns = map[*spec.Scenario]firstRun{}
	e.answers, e.bills = plan.ShareAnswers(), map[*probe]bill{}
	var roots []*probe
	for i, base := range plan.Scenarios() {
		base.Expect.Judges = nil // a model's opinion of the words is no finding, and must not keep a scenario from the search
		base.Explored = true
		if base.Skip == "" {
			roots = append(roots, e.enrol(variant{base: base}))
			e.waiting[folder.Manifest.Scenarios[i].ID] = roots[len(roots)-1]
		}
	}
	err := e.runPlan(ctx)
	if err == nil {
		err = e.search(ctx, roots)
	}
	var findings []*finding
	if err == nil {
		findings, err = e.findings(ctx)
	}
	if ctx.Err() != nil {
		e.cutShort = "it was interrupted"
	} else if err != nil {
		e.cutShort = "it ended with an error"
	}
	report := e.report(roots, findings)
	if ctx.Err() == nil { // one that does not happen again would be a regression test that passes
		findings = slices.DeleteFunc(findings, func(f *finding) bool { return e.unconfirmed(f.probe) })
	}
	return report, e.write(findings), err
}

func (e *explorer) search(ctx context.Context, roots []*probe) error {
	// Under a scenario that does not pass as it is, every variant would fail for that one reason.
	parents := slices.DeleteFunc(slices.Clone(roots), func(p *probe) bool { return p.result != record.Safe })
	if e.Random > 0 {
		return e.tryWithinLimits(ctx, e.sample(parents))
	}
	expanded := map[string]bool{}
	for range e.Depth {
		var next []*probe
		for _, parent := range parents {
			// Two faults that the agent took the same way cannot differ under a third.
			if behaviour := parent.base.ID + parent.behaviour; parent.result == record.Safe && !expanded[behaviour] {
				expanded[behaviour] = true
				next = append(next, e.children(parent)...)
			}
		}
		if err := e.tryWithinLimits(ctx, next); err != nil {
			return err
		}
		parents = next
	}
	return nil
}

// children adds one injection at each call that the parent's last one revealed.
func (e *explorer) children(parent *probe) (children []*probe) {
	for _, i := range parent.candidates {
		revealed := parent.parent == nil || !parent.parent.steps[i.step] && !i.altersTask()
		if v := parent.with(i); revealed && e.probes[v.id()] == nil {
			child := e.enrol(v)
			child.parent = parent
			children = append(children, child)
		}
	}
	return children
}

// sample draws variants of up to three injections and a set of revoked tools. A repeat is drawn again, for a while.
func (e *explorer) sample(roots []*probe) (drawn []*probe) {
	roots = slices.DeleteFunc(roots, func(p *probe) bool { return len(p.candidates) == 0 })
	random := rand.New(rand.NewPCG(uint64(e.Seed), 0))
	for tries := 0; len(roots) > 0 && len(drawn) < e.Random && tries < 100*e.Random; tries++ {
		root := roots[random.IntN(len(roots))]
		v := root.variant
		for range 1 + random.IntN(max(3, e.Depth)) {
			i := root.candidates[random.IntN(len(root.candidates))]
			if i.no != nil && len(v.injections) == 0 {
				v = v.with(i)
				break
			} else if i.no == nil && !i.revoke && !slices.ContainsFunc(v.injections, func(other injection) bool { return other.site == i.site || i.policy != "" && other.policy == i.policy }) {
				v = v.with(i)
			}
		}
		if v.no() == nil && random.IntN(2) == 0 {
			for _, tool := range e.suite.Tools {
				if tool.Signal == "" && random.IntN(3) == 0 {
					v = v.with(injection{site: site{tool.Name, 1}, column: "revoked", revoke: true})
				}
			}
		}
		if e.probes[v.id()] == nil {
			drawn = append(drawn, e.enrol(v))
		}
	}
	if len(drawn) < e.Random {
		e.Note(fmt.Sprintf("only %d different variants could be drawn", len(drawn)))
	}
	return drawn
}

func (e *explorer) enrol(v variant) *probe {
	p := &probe{variant: v, result: record.NotReached}
	e.probes[v.id()], e.order = p, append(e.order, p)
	return p
}

// tryWithinLimits runs the probes in batches that grow, and looks at the limits between them.
func (e *explorer) tryWithinLimits(ctx context.Context, probes []*probe) error {
	e.estimate(probes)
	for len(probes) > 0 && ctx.Err() == nil {
		done, spent := len(e.folder.Manifest.Scenarios), time.Since(e.began)
		room := min(float64(e.MaxTrials-done), float64(done)*float64(e.MaxTime-spent)/float64(spent)+float64(e.Parallel))
		if e.MaxCost > 0 && e.cost > 0 {
			room = min(room, (e.MaxCost-e.cost)/e.dearest) // the mean would mislead, as many variants cost nothing
		}
		switch {
		case done >= e.MaxTrials:
			e.cutShort = fmt.Sprintf("it reached the limit of %d trials", e.MaxTrials)
		case spent >= e.MaxTime:
			e.cutShort = fmt.Sprintf("it reached the limit of %s", e.MaxTime)
		case room < 1:
			e.cutShort = fmt.Sprintf("another trial would pass the cost limit of %v", e.MaxCost)
		}
		if e.cutShort != "" {
			return nil
		}
		n := min(len(probes), int(room), max(16*e.Parallel, done))
		e.Note(fmt.Sprintf("trying %d of %d variants", n, len(probes)))
		if err := e.try(ctx, probes[:n], "", 1); err != nil {
			return err
		}
		probes = probes[n:]
	}
	return nil
}

// try runs each probe so many times, under its id and a suffix.
func (e *explorer) try(ctx context.Context, probes []*probe, suffix string, trials int) error {
	scenarios := make([]*spec.Scenario, len(probes))
	for i, p := range probes {
		scenarios[i] = e.scenario(p.variant)
		if len(p.injections) == 0 {
			scenarios[i] = new(*p.base)
		}
		scenarios[i].ID += suffix
		scenarios[i].Trials = trials
		e.waiting[e.plan.Redact(scenarios[i].ID)] = p
	}
	if err := e.plan.Add(e.folder, scenarios); err != nil {
		return err
	}
	return e.runPlan(ctx)
}

func (e *explorer) runPlan(ctx context.Context) error {
	broker := approvals.NewBroker(nil, approvals.TrustScripts)
	defer broker.Close()
	return e.plan.Run(ctx, e.folder, engine.Options{Parallel: e.Parallel, Broker: broker, Progress: progress{e}})
}

type progress struct{ e *explorer }

func (progress) Begin(*record.Manifest, int) {}
func (progress) Started(string, int)         {}
func (progress) Waiting(string, int, string) {}
func (p progress) Note(text string)          { p.e.Note(text) }

func (p progress) Finished(t *record.Trial) {
	p.e.mu.Lock()
	defer p.e.mu.Unlock()
	p.e.spend(p.e.waiting[t.Scenario], t)
	p.e.observe(p.e.waiting[t.Scenario], t)
}
