// Package doctor checks that a machine has what a suite needs.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/internal/trial"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/spec"
)

// A Symptom is one thing that [Examine] learned. Its text is redacted, and names the fix if one is needed.
type Symptom struct {
	Level  Level
	Text   string
	Source spec.Source
}

// A Level says how much a symptom matters.
type Level string

// The levels. A run can do with what is doubtful, and not with what is broken.
const (
	Sound    Level = "ok"
	Doubtful Level = "warning"
	Broken   Level = "problem"
)

type doctor struct {
	plan   *engine.Plan
	config trial.Config
	ctx    context.Context
	tell   func(Symptom)
	// tried holds the commands that were looked for, since each cell of a matrix repeats its own.
	tried map[string]bool
}

// Examine checks the plan's secrets, commands, upstreams and model, and tells each symptom as it is found.
// It starts no program but MCP servers, calls no tool and spends no token. It returns what those servers offer.
func Examine(ctx context.Context, plan *engine.Plan, tell func(Symptom)) map[string]spec.Catalog {
	d := &doctor{plan: plan, config: plan.Config(), ctx: ctx, tell: tell, tried: map[string]bool{}}
	d.examineSecrets()
	for _, a := range plan.Agents() {
		d.examineAgent(a)
	}
	d.examineIsolation()
	d.examineHelpers()
	offers := d.examineUpstreams()
	d.examineModel()
	return offers
}

func (d *doctor) say(level Level, at spec.Source, format string, args ...any) {
	if d.ctx.Err() == nil {
		d.tell(Symptom{Level: level, Text: d.plan.Redact(fmt.Sprintf(format, args...)), Source: at})
	}
}

func (d *doctor) examineSecrets() {
	for _, secret := range d.config.Suite.Secrets {
		switch {
		case d.config.Secrets[secret.Name] != "":
			d.say(Sound, secret.Source, "the secret %s has a value", secret.Name)
		case d.plan.NeedsSecret(secret.Name):
			d.say(Broken, secret.Source, "the secret %s has no value; export %s, with %d characters or more", secret.Name, secret.FromEnv, spec.MinSecretLength)
		default:
			d.say(Doubtful, secret.Source, "the secret %s has no value, which no agent, upstream or model needs; export %s if a command does", secret.Name, secret.FromEnv)
		}
	}
}

// lacks reports whether any of the secrets has no value.
func (d *doctor) lacks(secrets ...string) bool {
	return slices.ContainsFunc(secrets, func(name string) bool { return d.config.Secrets[name] == "" })
}

func (d *doctor) setting(a *spec.Agent, s *spec.Scenario) process.Setting {
	return process.Setting{Suite: d.config.Suite, Agent: a, Scenario: s, Folder: &process.Folder{}, Own: map[string]string{}, Shell: d.config.Shell, Secrets: d.config.Secrets, Input: "$(PREFLIGHT_INPUT)"}
}

func (d *doctor) examineAgent(a *spec.Agent) {
	if a.Build != nil {
		d.examineCommand("the build of "+a.Name, a.Source, process.BuildCommand(d.config.Suite, a, d.plan.Inputs().Environ), false)
	}
	if a.Command != nil {
		d.examineCommand("the agent "+a.Name, a.Source, d.setting(a, &spec.Scenario{}).Command(a.Command), a.Build != nil)
	}
	d.examinePassed(a, a.Source)
	d.examineService(a)
}

func (d *doctor) examinePassed(a *spec.Agent, at spec.Source) {
	for _, name := range a.PassEnv {
		if _, set := d.config.Shell[name]; !set {
			d.say(Doubtful, at, "%s is in the pass_env of %s, and is not set; export it, or take it out", name, a.Name)
		}
	}
}

// examineHelpers checks the commands that are the suite's own.
func (d *doctor) examineHelpers() {
	built := slices.ContainsFunc(slices.Collect(maps.Values(d.config.Suite.Agents)), func(a *spec.Agent) bool { return a.Build != nil })
	for _, tool := range d.config.Suite.Tools {
		if tool.Command != nil {
			d.examineCommand("the tool "+tool.Name, tool.Source, d.setting(&spec.Agent{}, &spec.Scenario{}).Command(tool.Command), built)
		}
	}
	for _, s := range d.plan.Scenarios() {
		if s.Skip != "" {
			continue
		}
		setting := d.setting(s.Agent, s)
		for _, hook := range s.Setup {
			d.examineCommand("the setup of "+s.Name, hook.Source, setting.Command(hook.Command), built)
		}
		for _, verify := range s.Expect.Verifies {
			d.examineCommand("verify."+verify.Name+" of "+s.Name, verify.Source, setting.Command(verify.Command), built)
		}
		for _, hook := range s.Teardown {
			d.examineCommand("the teardown of "+s.Name, hook.Source, setting.Command(hook.Command), built)
		}
	}
}

// examineCommand looks for a program. Built says that a build comes first, and may make it.
func (d *doctor) examineCommand(whose string, at spec.Source, command process.Command, built bool) {
	// These may be in a trial's folder, and there is none yet.
	ofTrial := func(text string) bool { return strings.Contains(text, "$(PREFLIGHT_") }
	name, args := command.Args[0], command.Args
	if len(args) > 1 && ofTrial(args[1]) || ofTrial(command.Dir) {
		command.Args = args[:1]
	}
	key := fmt.Sprint(whose, at, command.Dir, command.Args[:min(2, len(command.Args))])
	if d.tried[key] {
		return
	}
	d.tried[key] = true
	byPath := strings.ContainsAny(name, `/\`)
	if ofTrial(name) || ofTrial(command.Dir) && byPath {
		d.say(Sound, at, "%s runs %s, which only a trial can look for", whose, name)
		return
	} else if ofTrial(command.Dir) {
		command.Dir = d.config.Suite.Dir
	}
	switch err := process.Check(command); {
	case err == nil:
		d.say(Sound, at, "%s can start %s", whose, name)
	case built && errors.Is(err, process.ErrMissing):
		d.say(Doubtful, at, "%s cannot start unless a build makes it: %v", whose, err)
	default:
		d.say(Broken, at, "%s cannot start: %v", whose, err)
	}
}
