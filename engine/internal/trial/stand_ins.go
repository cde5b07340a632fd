package trial

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/preflight/preflight/engine/internal/door/clidoor"
	"github.com/preflight/preflight/engine/internal/door/mcpdoor"
	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// standIns are the files that agents get in place of their own: programs that a cli names, and copies of an mcp_config.
// They run Preflight's own executable, which an isolated agent must be able to see.
type standIns struct {
	dir string // in the trial's folder; empty unless the agents are running
	bin string // goes first on PATH; empty if no tool has a cli
}

// An mcpConfigCopy is an agent's mcp_config, and the file that should take its place. Both paths are absolute.
type mcpConfigCopy struct{ original, copy string }

// openStandIns comes after setup and upstreams, which keep the real programs.
func (e *execution) openStandIns(context.Context) (closer func(), err error) {
	programs, answer := e.commands()
	agents := e.config.Suite.Reachable(e.job.Scenario.Agent)
	agents = slices.DeleteFunc(agents, func(a *spec.Agent) bool { return a.MCPConfig == nil })
	if len(programs)+len(agents) == 0 {
		return nil, nil
	}
	e.standIns.dir = filepath.Join(filepath.Dir(e.folder.Work), "stand-ins")
	preflight, err := os.Executable()
	if err == nil {
		err = cmp.Or(e.writePrograms(preflight, programs, clidoor.Handler(answer)), e.copyMCPConfigs(preflight, agents))
	}
	if err != nil {
		err = fmt.Errorf("cannot write the agent's stand-ins: %w", err)
	}
	return e.removeStandIns, err
}

func (e *execution) writePrograms(preflight string, programs []string, handler http.Handler) error {
	if len(programs) == 0 {
		return nil
	}
	e.standIns.bin = filepath.Join(e.standIns.dir, "bin")
	if err := os.MkdirAll(e.standIns.bin, 0o700); err != nil {
		return err
	}
	url := e.door.Mount("preflight-cli", handler) + "/run"
	for _, program := range programs {
		if err := clidoor.WriteStandIn(e.standIns.bin, program, preflight, url); err != nil {
			return err
		}
	}
	if err := clidoor.WriteLoginFiles(e.folder.Home, e.standIns.bin); err != nil {
		return err
	}
	// A shell passes over a program that it may not run, and would find the real one.
	if err := process.Check(process.Command{Args: programs[:1], Dir: e.standIns.bin, Env: []string{"PATH=" + e.standIns.bin}}); err != nil {
		return fmt.Errorf("programs in %s cannot be run; set TMPDIR to a folder that is not mounted noexec", e.standIns.bin)
	}
	return nil
}

func (e *execution) copyMCPConfigs(preflight string, agents []*spec.Agent) error {
	for i, a := range agents {
		if e.mcpConfigOf(a) != "" {
			continue
		}
		path := filepath.Join(e.standIns.dir, strconv.Itoa(i), filepath.Base(a.MCPConfig.Path))
		text := a.MCPConfig.Copy(preflight, func(upstream string) string { return mcpdoor.ServerURL(e.urls.HTTP, upstream) })
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, text, 0o600)); err != nil {
			return err
		}
		e.mcpConfigCopies = append(e.mcpConfigCopies, mcpConfigCopy{original: a.MCPConfig.Path, copy: path})
	}
	return nil
}

func (e *execution) mcpConfigOf(a *spec.Agent) string {
	for _, file := range e.mcpConfigCopies {
		if a.MCPConfig != nil && file.original == a.MCPConfig.Path {
			return file.copy
		}
	}
	return ""
}

// checkMCPConfigWasUsed keeps an agent that may have read its real file, and so gone straight to its servers, from passing.
func (e *execution) checkMCPConfigWasUsed() {
	a := e.job.Scenario.Agent
	overMCP := func(c record.Call) bool { return c.Door == "mcp" }
	if a.MCPConfig == nil || e.record.Isolation == record.FullIsolation || len(e.record.Processes) == 0 || e.gateway.ListedTools() || slices.ContainsFunc(e.record.Calls, overMCP) {
		return
	}
	e.problem(fmt.Errorf("the agent %s reached none of its MCP servers through Preflight. Without full isolation its own %s leads to the real ones, unseen; have it read $(PREFLIGHT_MCP_CONFIG)",
		a.Name, filepath.Base(a.MCPConfig.Path)), a.Source)
}

// removeStandIns gives verify and teardown the real programs again, and keeps these files from the search for secrets.
func (e *execution) removeStandIns() {
	if e.standIns.dir != "" {
		_ = os.RemoveAll(e.standIns.dir)
		e.standIns = standIns{}
	}
}

// withStandIns leads an agent to them, whatever PATH it or its scenario sets.
func (e *execution) withStandIns(s process.Setting) process.Setting {
	if path := e.mcpConfigOf(s.Agent); path != "" && e.standIns.dir != "" {
		s.Own["PREFLIGHT_MCP_CONFIG"] = path
	}
	if e.standIns.bin == "" {
		return s
	}
	if _, sets := s.Scenario.Env["PATH"]; sets {
		s.Scenario = new(*s.Scenario)
		s.Scenario.Env = firstOnPath(e.standIns.bin, s.Scenario.Env, "")
	} else {
		s.Agent = new(*s.Agent)
		s.Agent.Env = firstOnPath(e.standIns.bin, s.Agent.Env, cmp.Or(s.Shell["PATH"], s.Shell["Path"]))
	}
	return s
}

func firstOnPath(dir string, env spec.Env, inherited string) spec.Env {
	if path, sets := env["PATH"]; sets {
		inherited = *cmp.Or(path, new(""))
	}
	if inherited != "" {
		dir += string(filepath.ListSeparator) + inherited
	}
	env = maps.Collect(maps.All(env))
	env["PATH"] = &dir
	return env
}
