package engine

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/preflight/preflight/engine/internal/cassette"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// Cassettes names a folder in which the answers of the model and of real tools are saved, or from which they are replayed.
type Cassettes struct {
	Dir    string // empty for neither
	Replay bool
}

// replaying reports whether real tools answer from a recording, so that nothing real is touched.
func (p *Plan) replaying() bool { return p.cassettes.Replay || p.recorded != nil }

func (t *trial) openCassette(context.Context) (closer func(), err error) {
	if t.recorded != nil {
		t.gateway.Upstreams, t.gateway.Replaying, t.record.Replayed = cassette.OfTrial(t.recorded, t.id, t.redactor), true, true
	}
	if t.cassettes.Dir == "" {
		return nil, nil
	}
	config := cassette.Config{
		Dir: t.cassettes.Dir, Name: t.scenario.Name, Scenario: t.scenarioID, Index: t.index,
		Redactor: t.redactor, Own: t.own, Reveal: t.reveal,
	}
	if !t.replaying() {
		t.tape = cassette.Record(config)
	} else if t.tape, err = cassette.Replay(config); err != nil {
		return nil, err
	}
	t.gateway.Upstreams, t.gateway.Replaying, t.record.Replayed = t.tape.Tools(t.gateway.Upstreams), t.replaying(), t.replaying()
	return func() {
		for _, err := range t.tape.Problems() {
			t.problem(err, t.scenario.Source)
		}
	}, nil
}

// saveCassette comes after judging, which tells a trial that ran its course from one that broke off.
func (t *trial) saveCassette() {
	if t.tape == nil || t.failure != nil {
		return
	}
	verdict := t.record.Verdict
	brokeOff := verdict == record.Error || verdict == record.Blocked ||
		verdict == record.Failed && slices.Contains([]string{spec.Aborted, spec.TimedOut, spec.OverBudget}, t.record.Outcome)
	keptEarlier, err := t.tape.Save(brokeOff)
	if err != nil {
		t.problem(err, t.scenario.Source)
		t.record.Verdict = record.Worse(verdict, record.Error)
		t.redactor.Struct(&t.record.Problems)
	} else if keptEarlier {
		t.Progress.Note(fmt.Sprintf("%s #%d broke off or recorded nothing, so its earlier cassette was kept", t.scenarioID, t.index))
	}
}

// modelTransport returns the way to the model's API.
func (t *trial) modelTransport(real http.RoundTripper) http.RoundTripper {
	if t.tape == nil {
		return real
	}
	return t.tape.Model(real)
}

// asDecided scripts the decisions that people made in a recorded trial.
func asDecided(scenario *spec.Scenario, recorded *record.Trial) *spec.Scenario {
	s := *scenario
	s.Approvals = maps.Collect(maps.All(s.Approvals))
	for _, a := range recorded.Approvals {
		if scenario.Approvals[a.Policy] == nil && slices.Contains([]string{"approved", "rejected", "expired"}, a.Decision) {
			s.Approvals[a.Policy] = append(s.Approvals[a.Policy], &spec.Approval{Decision: a.Decision, Reason: a.Reason, Source: s.Source})
		}
	}
	return &s
}

// savedOffers is what a cassette folder holds of its MCP upstreams' tools.
type savedOffers struct {
	Format int                     `json:"format"`
	Offers map[string][]spec.Offer `json:"offers"`
}

func (p *Plan) offersPath() string { return filepath.Join(p.cassettes.Dir, "upstreams.json") }
