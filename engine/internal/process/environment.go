package process

import (
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec"
)

// A Setting is what one start of an agent is given.
type Setting struct {
	Suite    *spec.Suite
	Agent    *spec.Agent
	Scenario *spec.Scenario
	Folder   *Folder
	// Own holds the PREFLIGHT_ variables, and Shell the user's.
	Own, Shell map[string]string
	Secrets    map[string]string
	Input      string
}

// WithAllSecrets returns the setting of a command that is the suite's own, not the agent's.
func (s Setting) WithAllSecrets() Setting {
	trusted := *s.Agent
	trusted.Secrets = slices.Collect(maps.Keys(s.Secrets))
	s.Agent = &trusted
	return s
}

// Expand replaces each $(NAME) of the trial's own, once.
func (s Setting) Expand(text string) string {
	if !strings.Contains(text, "$(") {
		return text
	}
	pairs := []string{"$(PREFLIGHT_INPUT)", s.Input}
	for name, value := range s.Own {
		pairs = append(pairs, "$("+name+")", value)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Command returns args, to be run in the agent's folder with its variables.
func (s Setting) Command(args []string) Command {
	command := Command{Dir: inDir(s.Suite.Dir, s.Expand(s.Agent.Dir)), Marker: "PREFLIGHT_TRIAL_ID=" + s.Own["PREFLIGHT_TRIAL_ID"]}
	for _, arg := range args {
		command.Args = append(command.Args, s.Expand(arg))
	}
	env := s.environment()
	command.Env = make([]string, 0, len(env))
	for name, value := range env {
		command.Env = append(command.Env, name+"="+value)
	}
	slices.Sort(command.Env)
	return command
}

// environment starts from nothing; each source below wins over those before it.
func (s Setting) environment() map[string]string {
	env := make(map[string]string, len(s.Own)+len(s.Agent.Env))
	env["HOME"], env["TMPDIR"] = s.Folder.Home, s.Folder.Temp
	s.addSystemVariables(env)
	for _, name := range append([]string{"PATH", "LANG"}, s.Agent.PassEnv...) {
		if value, ok := s.Shell[name]; ok {
			env[name] = value
		}
	}
	maps.Copy(env, s.Own)
	for _, name := range s.Agent.Secrets {
		env[name] = s.Secrets[name]
	}
	for _, declared := range []spec.Env{s.Agent.Env, s.Scenario.Env} {
		for name, value := range declared {
			if delete(env, name); value != nil {
				env[name] = s.Expand(*value)
			}
		}
	}
	return env
}

// BuildCommand returns the agent's build, which runs in the user's own environment.
func BuildCommand(suite *spec.Suite, agent *spec.Agent, environ []string) Command {
	dir := agent.Dir
	if strings.Contains(dir, "$(PREFLIGHT_") {
		dir = "" // that folder is a trial's, and there is none yet
	}
	return Command{Args: agent.Build, Dir: inDir(suite.Dir, dir), Env: environ}
}
