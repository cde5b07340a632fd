package trial

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/backend/upstream"
	"github.com/preflight/preflight/spec"
)

// A SideEffect is something that a trial does outside the simulation.
type SideEffect struct {
	// Action completes "the trial had begun to".
	Action string `json:"action"`
	// LiveTool is set for a write to a live system, which must never be repeated.
	LiveTool string `json:"live_tool,omitempty"`
}

// CutOffError is the error of a trial that was cut short after it had called those live tools.
func CutOffError(tools []string) error {
	return fmt.Errorf("the run was cut off after this trial had begun to write to a live system (%s). It is not run again, as that could repeat the write; check that system by hand",
		strings.Join(slices.Compact(slices.Sorted(slices.Values(tools))), ", "))
}

func (e *execution) announce(effect SideEffect) error {
	if err := e.host.Announce(effect); err != nil {
		return err
	}
	e.hadSideEffect.Store(true)
	if effect.LiveTool != "" {
		e.liveTools = append(e.liveTools, effect.LiveTool)
	}
	return nil
}

// announceStart tells of what is real from a trial's first moment.
func (e *execution) announceStart(context.Context) (func(), error) {
	switch {
	case len(e.job.Scenario.Setup)+len(e.job.Scenario.Teardown) > 0:
		return nil, e.announce(SideEffect{Action: "run a scenario with setup or teardown commands"})
	case e.outlived():
		return nil, e.announce(SideEffect{Action: "call an agent that is already running"})
	}
	return nil, nil
}

func (e *execution) openUpstreams(ctx context.Context) (func(), error) {
	if suite := e.config.Suite; e.config.Replaying() || len(suite.Upstreams) == 0 && !slices.ContainsFunc(suite.Tools, (*spec.Tool).Real) {
		return nil, nil
	}
	set := upstream.New(ctx, e.config.Redactor, e.settingOf(e.job.Scenario.Agent, e.job.Scenario.Input, 1))
	e.gateway.Upstreams = announcedUpstreams{set, e.announce}
	return set.Close, set.Connect()
}

// announcedUpstreams tells of each call to a real tool before it is sent.
type announcedUpstreams struct {
	next     backend.Backend
	announce func(SideEffect) error
}

func (a announcedUpstreams) Call(request backend.Request) (backend.Outcome, error) {
	effect := SideEffect{Action: "call " + request.Tool.Name}
	if request.Tool.Live() {
		effect.LiveTool = request.Tool.Name
	}
	if err := a.announce(effect); err != nil {
		return backend.Outcome{}, err
	}
	return a.next.Call(request)
}
