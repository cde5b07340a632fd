package trial

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/internal/process/isolation"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// openSandbox makes one for all of the trial's agents, so that a restart or a handoff finds the files as they were left.
func (e *execution) openSandbox(context.Context) (func(), error) {
	agents := slices.DeleteFunc(e.config.Suite.Reachable(e.job.Scenario.Agent), func(a *spec.Agent) bool { return !a.Isolable() })
	if len(agents) == 0 || e.startedElsewhere() {
		return nil, nil
	}
	offer, err := e.host.Shared.isolator.Offer(e.config.Shell)
	if err != nil {
		return nil, err
	}
	view := isolation.View{Replaced: map[string]string{}}
	for _, file := range e.mcpConfigCopies {
		view.Replaced[file.original] = file.copy
	}
	for _, a := range agents {
		if a.Isolation == spec.IsolationRequired && offer.Level != record.FullIsolation {
			return nil, fmt.Errorf("the agent %s requires full isolation, and here it is %s: %s", a.Name, offer.Level, offer.Why)
		} else if offer.Level == record.NoIsolation {
			continue
		}
		command := e.settingOf(a, e.job.Scenario.Input, 1).Command(a.Command)
		view.Private = append(view.Private, command.Dir)
		for _, path := range a.Writable {
			view.Writable = append(view.Writable, e.config.WritablePath(path))
		}
		for _, store := range e.host.Shared.caStores.of(command, e.folder.Work) {
			view.Replaced[store] = e.caBundle
		}
	}
	if offer.Level == record.NoIsolation {
		return nil, nil
	}
	if e.sandbox, err = e.host.Shared.isolator.Open(offer.Level, e.folder, view); err != nil {
		return nil, err
	}
	return func() {
		e.explainRefusedWrite(view.Private[0])
		if err := e.sandbox.Close(); err != nil {
			e.problem(err, e.job.Scenario.Agent.Source)
		}
	}, nil
}

// WritablePath returns where an entry of writable is on this machine.
func (c Config) WritablePath(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return c.Shell["HOME"] + path[1:]
	} else if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Suite.Dir, path)
}

// confine returns where the agent runs, and lowers the record's isolation to that.
func (e *execution) confine(a *spec.Agent, outbound func(net.Conn, string, int)) (confinement process.Confinement) {
	level := record.NoIsolation
	if e.sandbox != nil && a.Isolable() {
		level, confinement = e.sandbox.Level, process.Confinement{Sandbox: e.sandbox, Outbound: &isolation.Outbound{Take: outbound, ReachesLoopback: e.reachesLoopback}}
	}
	if e.record.Isolation != "" {
		level = record.Weaker(level, e.record.Isolation)
	}
	e.record.Isolation = level
	return confinement
}

// gatherFiles records what the agents changed, and returns where a verify command can see that.
func (e *execution) gatherFiles() (view process.Confinement, err error) {
	if e.sandbox == nil || e.sandbox.Level != record.FullIsolation {
		return view, nil
	}
	changes, err := e.sandbox.Changes(e.config.Redactor)
	e.record.Files, e.record.Leaks = changes.Files, append(e.record.Leaks, changes.Leaks...)
	if err != nil {
		return view, fmt.Errorf("cannot read the files that the agent changed: %w", err)
	}
	if changes.CopyDiffers {
		view.Sandbox = e.sandbox
	}
	return view, nil
}

// artifact looks in the work folder, and then in the private copies.
func (e *execution) artifact(want *spec.Artifact) record.Artifact {
	artifact := e.folder.Artifact(want.Path)
	if artifact.Exists || e.sandbox == nil {
		return artifact
	}
	if artifact = e.sandbox.Artifact(want.Path); !artifact.Exists && e.sandbox.Shares(want.Path) {
		e.problem(fmt.Errorf("the artifact %s is in a writable folder, where any trial may have left it; have the agent write it elsewhere, or use verify", want.Path), want.Source)
	}
	return artifact
}
