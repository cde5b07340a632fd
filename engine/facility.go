package engine

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/preflight/preflight/engine/internal/agent"
	"github.com/preflight/preflight/engine/internal/traces"
	"github.com/preflight/preflight/spec"
)

// A facility is something that a trial has besides its agents and its
// simulation. It may add to t.own. Its closer, if not nil, is called even
// after an error: when the agents have gone and the evidence is in, and it
// adds to t.record what it saw.
type facility func(*trial, context.Context) (closer func(), err error)

var facilities = []facility{(*trial).prepare, (*trial).openUpstreams, (*trial).openCassette, (*trial).openModel, (*trial).openEvents}

// withFacilities runs the body between opening and closing them all.
func (t *trial) withFacilities(ctx context.Context, body func() error) error {
	t.own = map[string]string{
		"PREFLIGHT_URL": t.urls.HTTP, "PREFLIGHT_MCP_URL": t.urls.MCP, "PREFLIGHT_WORKDIR": t.dir.Work, "PREFLIGHT_TRIAL_ID": t.id,
	}
	if slices.ContainsFunc(t.suite.Tools, func(tool *spec.Tool) bool { return tool.Route != nil }) {
		t.own["PREFLIGHT_API_URL"] = t.urls.API
	}
	if t.traces != nil {
		t.own["TRACEPARENT"] = traces.Parent(t.id)
	}
	for _, open := range facilities {
		closer, err := open(t, ctx)
		if closer != nil {
			defer closer()
		}
		if err != nil {
			return err
		}
	}
	return body()
}

// settingOf returns what a program of this trial is given.
func (t *trial) settingOf(a *spec.Agent, input any, attempt int) agent.Setting {
	own := maps.Clone(t.own)
	own["PREFLIGHT_ATTEMPT"] = strconv.Itoa(attempt)
	return agent.Setting{Suite: t.suite, Agent: a, Scenario: t.scenario, Folder: t.dir, Own: own, Shell: t.shell, Secrets: t.secrets, Input: inputText(input)}
}
