// Package engine chooses trials and runs them. Make a [Plan], give its
// manifest a run folder, and [Plan.Run] it.
package engine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/cassette"
	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/internal/trial"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A Plan is the trials of one run, and all that they need before they start.
type Plan struct {
	config    trial.Config
	scenarios []*spec.Scenario
	selection record.Selection
	shard     Shard
	whole     []*spec.Scenario // of all shards together
	environ   []string
}

// Cassettes names a folder in which the answers of the model and of real tools are saved, or from which they are replayed.
type Cassettes = trial.Cassettes

// Inputs are what a plan is made from, besides its suite.
type Inputs struct {
	Selection record.Selection
	Seed      int64
	Environ   []string // as os.Environ gives it
	Cassettes Cassettes
	// Recorded, if set, answers for the real tools, which are then not touched.
	Recorded *record.Trial
	Shard    Shard
	// Remote says that workers run the trials, with secrets of their own.
	Remote bool
}

// NewPlan selects scenarios and finds their secrets.
func NewPlan(suite *spec.Suite, in Inputs) (*Plan, error) {
	scenarios, err := Select(suite, in.Selection)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(scenarios, func(s *spec.Scenario) bool { return s.Skip == "" }) {
		return nil, errors.New("every selected scenario is skipped, so there is nothing to judge; remove a skip, or select others")
	}
	if total := in.Selection.Trials * len(scenarios); total > spec.MaxSuiteTrials {
		return nil, fmt.Errorf("%d trials of %d scenarios are over the limit of %d in a run; ask for fewer trials, or select fewer scenarios", in.Selection.Trials, len(scenarios), spec.MaxSuiteTrials)
	}
	if in.Recorded != nil {
		scenarios = []*spec.Scenario{asDecided(scenarios[0], in.Recorded)}
	}
	p := &Plan{scenarios: scenarios, selection: in.Selection, environ: in.Environ, config: trial.Config{
		Suite: suite, Seed: in.Seed, Cassettes: in.Cassettes, Recorded: in.Recorded, Shell: variables(in.Environ), Secrets: map[string]string{},
		Programs: &process.Programs{},
	}}
	var missing spec.Diagnostics
	for _, secret := range suite.Secrets {
		value := secret.Value
		if secret.FromEnv != "" {
			value = p.config.Shell[secret.FromEnv]
		}
		if len(value) >= spec.MinSecretLength {
			p.config.Secrets[secret.Name] = value
		} else if p.config.Cassettes.Replay {
			p.config.Secrets[secret.Name] = "replayed-" + secret.Name // many agents will not start without a key
		} else if !in.Remote && p.NeedsSecret(secret.Name) {
			missing = append(missing, spec.Diagnostic{
				Summary: fmt.Sprintf("the secret %s has no value", secret.Name), Source: secret.Source, Column: 1, Width: len(secret.Source.Text),
				Detail: fmt.Sprintf("%s is unset, or shorter than %d characters. Export it, or give the secret a fake value.", secret.FromEnv, spec.MinSecretLength),
			})
		}
	}
	if missing != nil {
		return nil, missing
	}
	p.hideSecrets()
	if in.Shard.Of > 0 {
		p.cut(in.Shard)
	}
	return p, nil
}

func variables(environ []string) map[string]string {
	values := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	return values
}

// Agents returns those that the plan may start.
func (p *Plan) Agents() []*spec.Agent {
	handsOff := slices.ContainsFunc(p.config.Suite.Tools, func(t *spec.Tool) bool { return t.HandoffTo != nil })
	var agents []*spec.Agent
	for _, name := range slices.Sorted(maps.Keys(p.config.Suite.Agents)) {
		if handsOff || slices.ContainsFunc(p.scenarios, func(s *spec.Scenario) bool { return s.Skip == "" && s.Agent.Name == name }) {
			agents = append(agents, p.config.Suite.Agents[name])
		}
	}
	return agents
}

// Config returns what the plan's trials have in common.
func (p *Plan) Config() trial.Config { return p.config }

// Inputs returns the selection, seed, shard and environment that the plan was made from.
func (p *Plan) Inputs() Inputs {
	return Inputs{Selection: p.selection, Seed: p.config.Seed, Shard: p.shard, Environ: p.environ}
}

// Scenarios returns those that the plan runs.
func (p *Plan) Scenarios() []*spec.Scenario { return p.scenarios }

// Add puts scenarios that the suite does not hold into the plan and its folder, for the next Run.
func (p *Plan) Add(folder *record.Writer, scenarios []*spec.Scenario) error {
	described := Describe(scenarios, 0)
	p.config.Redactor.Struct(&described)
	p.scenarios = append(p.scenarios, scenarios...)
	return folder.Plan(described)
}

// ShareAnswers has the plan's trials reuse what a model has told any of them.
func (p *Plan) ShareAnswers() *cassette.Answers {
	p.config.Answers = &cassette.Answers{}
	return p.config.Answers
}

// Redact replaces the run's secrets in a text.
func (p *Plan) Redact(text string) string { return p.config.Redactor.String(text) }

// RedactSource is Redact for HCL, which stays valid.
func (p *Plan) RedactSource(text string) string { return p.config.Redactor.Source(text) }

// NeedsPeople reports whether a policy could ask for a decision that no script gives.
func (p *Plan) NeedsPeople() bool {
	return slices.ContainsFunc(p.config.Suite.Policies, func(policy *spec.Policy) bool {
		live := !p.config.Replaying() && slices.ContainsFunc(policy.Tools, func(name string) bool { return p.config.Suite.Tool(name).Live() })
		return policy.Action == spec.RequireApproval && slices.ContainsFunc(p.scenarios, func(s *spec.Scenario) bool {
			return s.Skip == "" && (live || s.Approvals[policy.Name] == nil)
		})
	})
}

// asDecided scripts the decisions that people made in a recorded trial.
func asDecided(scenario *spec.Scenario, recorded *record.Trial) *spec.Scenario {
	decided := map[string]spec.ApprovalScript{}
	for _, a := range recorded.Approvals {
		if slices.Contains([]string{"approved", "rejected", "expired"}, a.Decision) {
			decided[a.Policy] = append(decided[a.Policy], &spec.Approval{Decision: a.Decision, Reason: a.Reason, Source: scenario.Source})
		}
	}
	return scenario.WithApprovals(decided)
}
