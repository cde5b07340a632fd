package trial

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/internal/traces"
	"github.com/preflight/preflight/engine/internal/user"
	"github.com/preflight/preflight/spec"
)

// A trialResource opens something that a trial needs, and may add to its variables. Its closer, if not nil,
// is called even after an error, once the agents have gone and the evidence is in, and records what it saw.
type trialResource func(*execution, context.Context) (closer func(), err error)

// resources open in this order, and close in the reverse.
var resources = []trialResource{
	(*execution).announceStart,
	(*execution).openFolder,
	(*execution).openDebugger,
	(*execution).openDoor,
	(*execution).openNetwork,
	(*execution).startHTTPUpstreams,
	(*execution).runSetup,
	(*execution).openUpstreams,
	(*execution).openStandIns,
	(*execution).openCassette,
	(*execution).openConversation,
	(*execution).openModel,
	(*execution).openEvents,
	(*execution).openSandbox,
}

func (e *execution) withResources(ctx context.Context, body func(context.Context) error) error {
	e.variables = map[string]string{"PREFLIGHT_TRIAL_ID": e.job.ID}
	if e.config.Traced {
		e.variables["TRACEPARENT"] = traces.Parent(e.job.ID)
	}
	for _, open := range resources {
		closer, err := open(e, ctx)
		if closer != nil {
			defer closer()
		}
		if err != nil {
			return err
		}
	}
	return body(ctx)
}

// outlived reports whether an agent of the trial lives on after it. What such an agent knows of is not used again.
func (e *execution) outlived() bool {
	return slices.ContainsFunc(e.config.Suite.Reachable(e.job.Scenario.Agent), (*spec.Agent).AlreadyRunning)
}

func (e *execution) openFolder(context.Context) (closer func(), err error) {
	pool := &e.host.Shared.folders
	if e.folder, err = pool.Take(e.job.Scenario.Files); err != nil {
		return nil, err
	}
	e.variables["PREFLIGHT_WORKDIR"] = e.folder.Work
	if e.outlived() {
		return e.folder.Remove, nil
	}
	return func() { pool.Return(e.folder) }, nil
}

func (e *execution) openDoor(context.Context) (closer func(), err error) {
	if e.door, err = e.host.Shared.takeDoor(); err != nil {
		return nil, err
	}
	e.urls = e.door.Open(e.gateway, doors)
	e.door.Observe(e.config.Observer)
	e.variables["PREFLIGHT_URL"], e.variables["PREFLIGHT_MCP_URL"] = e.urls.HTTP, e.urls.MCP
	if slices.ContainsFunc(e.config.Suite.Tools, func(tool *spec.Tool) bool { return tool.Route != nil }) {
		e.variables["PREFLIGHT_API_URL"] = e.urls.API
	}
	return func() {
		e.door.Shut()
		if e.outlived() {
			e.door.Close() // REST routes have no secret path to keep that agent out of the next trial
		} else {
			e.host.Shared.returnDoor(e.door)
		}
	}, nil
}

// settingOf returns what a program of this trial is given.
func (e *execution) settingOf(a *spec.Agent, input any, attempt int) process.Setting {
	own := maps.Clone(e.variables)
	own["PREFLIGHT_ATTEMPT"] = strconv.Itoa(attempt)
	return e.withStandIns(process.Setting{
		Suite: e.config.Suite, Agent: a, Scenario: e.job.Scenario, Folder: e.folder,
		Own: own, Shell: e.config.Shell, Secrets: e.config.Secrets, Input: user.Text(input),
	})
}
