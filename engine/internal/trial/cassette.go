package trial

import (
	"context"
	"fmt"
	"net/http"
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

func (e *execution) openCassette(context.Context) (closer func(), err error) {
	if e.config.Recorded != nil {
		e.gateway.Upstreams, e.gateway.Replaying, e.record.Replayed = cassette.OfTrial(e.config.Recorded, e.job.ID, e.config.Redactor), true, true
	}
	if e.config.Cassettes.Dir == "" {
		return nil, nil
	}
	config := cassette.Config{
		Dir: e.config.Cassettes.Dir, Name: e.job.Scenario.Name, Scenario: e.job.ScenarioID, Index: e.job.Index,
		Redactor: e.config.Redactor, Own: e.variables, Reveal: e.config.Reveal,
	}
	if e.config.Replaying() {
		e.tape, err = cassette.Replay(config)
	} else {
		e.tape = cassette.Record(config)
	}
	if err != nil {
		return nil, err
	}
	e.gateway.Upstreams, e.gateway.Replaying, e.record.Replayed = e.tape.Tools(e.gateway.Upstreams), e.config.Replaying(), e.config.Replaying()
	return func() {
		for _, err := range e.tape.Problems() {
			e.problem(err, e.job.Scenario.Source)
		}
	}, nil
}

// saveCassette comes after judging, which tells a trial that ran its course from one that broke off.
func (e *execution) saveCassette() {
	if e.tape == nil {
		return
	}
	verdict := e.record.Verdict
	brokeOff := verdict == record.Error || verdict == record.Blocked ||
		verdict == record.Failed && slices.Contains([]string{spec.Aborted, spec.TimedOut, spec.OverBudget}, e.record.Outcome)
	keptEarlier, err := e.tape.Save(brokeOff)
	if err != nil {
		e.problem(err, e.job.Scenario.Source)
		e.record.Verdict = record.Worse(verdict, record.Error)
		e.config.Redactor.Struct(&e.record.Problems)
	} else if keptEarlier {
		e.host.Note(fmt.Sprintf("%s #%d broke off or recorded nothing, so its earlier cassette was kept", e.job.ScenarioID, e.job.Index))
	}
}

// liveModel returns the way to a model for what the trial has no answer of its own to.
func (e *execution) liveModel() http.RoundTripper {
	if e.config.Answers == nil {
		return http.DefaultTransport
	}
	return e.config.Answers.Transport(e.variables, http.DefaultTransport)
}

// modelTransport returns the way to the model's API.
func (e *execution) modelTransport(real http.RoundTripper) http.RoundTripper {
	if e.tape == nil {
		return real
	}
	return e.tape.Model(real)
}
