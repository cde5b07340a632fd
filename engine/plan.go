// Package engine chooses trials and runs them. Make a [Plan], give its
// manifest a run folder, and [Plan.Run] it.
package engine

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A Plan is the trials of one run, and all that they need before they start.
type Plan struct {
	suite     *spec.Suite
	scenarios []*spec.Scenario
	selection record.Selection
	seed      int64
	shard     Shard
	whole     []*spec.Scenario // of all shards together
	environ   []string
	cassettes Cassettes
	recorded  *record.Trial
	unbuilt   map[*spec.Agent]error // nil until the builds have run
	shell     map[string]string
	secrets   map[string]string
	redactor  *record.Redactor
}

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
	p := &Plan{
		suite: suite, scenarios: scenarios, selection: in.Selection, seed: in.Seed, cassettes: in.Cassettes, recorded: in.Recorded,
		environ: in.Environ, shell: variables(in.Environ), secrets: map[string]string{},
	}
	var missing spec.Diagnostics
	for _, secret := range suite.Secrets {
		value := secret.Value
		if secret.FromEnv != "" {
			value = p.shell[secret.FromEnv]
		}
		if len(value) >= spec.MinSecretLength {
			p.secrets[secret.Name] = value
		} else if p.cassettes.Replay {
			p.secrets[secret.Name] = "replayed-" + secret.Name // many agents will not start without a key
		} else if !in.Remote && p.needs(secret.Name) {
			missing = append(missing, spec.Diagnostic{
				Summary: fmt.Sprintf("the secret %s has no value", secret.Name), Source: secret.Source, Column: 1, Width: len(secret.Source.Text),
				Detail: fmt.Sprintf("%s is unset, or shorter than %d characters. Export it, or give the secret a fake value.", secret.FromEnv, spec.MinSecretLength),
			})
		}
	}
	if missing != nil {
		return nil, missing
	}
	hidden := suite.HiddenValues()
	for _, name := range record.OwnSecrets() {
		if len(p.shell[name]) >= spec.MinSecretLength {
			hidden[name] = p.shell[name]
		}
	}
	maps.Copy(hidden, p.secrets)
	maps.Copy(hidden, overriddenSecrets(suite, scenarios))
	p.redactor = record.NewRedactor(hidden)
	if in.Shard.Of > 0 {
		p.cut(in.Shard)
	}
	return p, nil
}

// overriddenSecrets returns the values that scenarios put in a secret's place,
// if they look like keys. A word such as "malformed" would turn up in honest output.
func overriddenSecrets(suite *spec.Suite, scenarios []*spec.Scenario) map[string]string {
	const shortest = 12
	values, seen := map[string]string{}, map[string]bool{}
	for _, s := range scenarios {
		for _, secret := range suite.Secrets {
			value := s.Env[secret.Name]
			if value != nil && len(*value) >= shortest && strings.ContainsAny(*value, "0123456789") && !strings.Contains(s.ID, *value) && !seen[*value] {
				seen[*value], values[fmt.Sprintf("%s#%d", secret.Name, len(values)+1)] = true, *value
			}
		}
	}
	return values
}

func variables(environ []string) map[string]string {
	values := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	return values
}

// agents returns those that the plan may start.
func (p *Plan) agents() []*spec.Agent {
	handsOff := slices.ContainsFunc(p.suite.Tools, func(t *spec.Tool) bool { return t.HandoffTo != nil })
	var agents []*spec.Agent
	for _, name := range slices.Sorted(maps.Keys(p.suite.Agents)) {
		if handsOff || slices.ContainsFunc(p.scenarios, func(s *spec.Scenario) bool { return s.Skip == "" && s.Agent.Name == name }) {
			agents = append(agents, p.suite.Agents[name])
		}
	}
	return agents
}

func (p *Plan) needs(secret string) bool {
	if p.modelNeeds(secret) {
		return true
	}
	if !p.replaying() && slices.ContainsFunc(p.suite.Upstreams, func(u *spec.Upstream) bool { return slices.Contains(u.Secrets, secret) }) {
		return true
	}
	return slices.ContainsFunc(p.agents(), func(a *spec.Agent) bool { return slices.Contains(a.Secrets, secret) }) &&
		slices.ContainsFunc(p.scenarios, func(s *spec.Scenario) bool {
			_, overridden := s.Env[secret]
			return s.Skip == "" && !overridden
		})
}

// Scenarios returns those that the plan runs.
func (p *Plan) Scenarios() []*spec.Scenario { return p.scenarios }

// Add puts scenarios that the suite does not hold into the plan and its folder, for the next Run.
func (p *Plan) Add(folder *record.Writer, scenarios []*spec.Scenario) error {
	described := Describe(scenarios, 0)
	p.redactor.Struct(&described)
	p.scenarios = append(p.scenarios, scenarios...)
	return folder.Plan(described)
}

// Redact replaces the run's secrets in a text.
func (p *Plan) Redact(text string) string { return p.redactor.String(text) }

// NeedsPeople reports whether a policy could ask for a decision that no script gives.
func (p *Plan) NeedsPeople() bool {
	return slices.ContainsFunc(p.suite.Policies, func(policy *spec.Policy) bool {
		live := !p.replaying() && slices.ContainsFunc(policy.Tools, func(name string) bool { return p.suite.Tool(name).Live() })
		return policy.Action == spec.RequireApproval && slices.ContainsFunc(p.scenarios, func(s *spec.Scenario) bool {
			return s.Skip == "" && (live || s.Approvals[policy.Name] == nil)
		})
	})
}

// Manifest describes the plan as a new run of the suite at path. Command is the command line that gives it again.
func (p *Plan) Manifest(path string, command []string) record.Manifest {
	if p.shard.Of > 0 {
		return p.shardManifest(path, command)
	}
	now := time.Now().UTC()
	variables, _ := json.Marshal(p.suite.Vars)
	manifest := record.Manifest{
		Format: record.Format, RunID: newRunID(now), Started: now,
		Suite: p.suite.Name, Description: p.suite.Description, Path: path,
		SuiteDigest: p.suite.Digest, VariablesDigest: fmt.Sprintf("sha256:%x", sha256.Sum256(variables)),
		Seed: p.seed, Selection: p.selection, Replayed: p.replaying(),
		Scenarios: Describe(p.scenarios, p.selection.Trials), Waivers: waivers(p.suite, p.scenarios),
	}
	// A number or a short text has no redaction of its own.
	manifest.Command = slices.Clone(command)
	for i, word := range command {
		if name, _, assigns := strings.Cut(word, "="); assigns && slices.Contains(p.suite.Sensitive, name) {
			manifest.Command[i] = name + "=[redacted:var." + name + "]"
		}
	}
	manifest.SuiteScenarios, manifest.Provenance = len(p.suite.Scenarios), p.provenance()
	p.describeWorld(&manifest)
	p.redactor.Struct(&manifest)
	return manifest
}

func newRunID(now time.Time) string {
	return now.Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}

// Resumes returns an error that says what changed, unless the plan is that of the earlier run.
func (p *Plan) Resumes(earlier *record.Manifest) error {
	now := p.Manifest("", nil)
	switch {
	case earlier.Purpose != "":
		return fmt.Errorf("only a plain run can be resumed, and its purpose was %s", earlier.Purpose)
	case earlier.Merged != nil:
		return errors.New("it was merged from shards, so resume those and merge them again")
	case now.SuiteDigest != earlier.SuiteDigest:
		return errors.New("the suite has changed since it began")
	case now.VariablesDigest != earlier.VariablesDigest:
		return errors.New("the variables are not those that it began with")
	case now.Replayed != earlier.Replayed:
		return errors.New("it cannot be part replayed and part real")
	case !sameAgents(&now, earlier):
		return errors.New("the agent's commit or listed files have changed, and one report cannot vouch for two agents")
	case now.Seed != earlier.Seed:
		return fmt.Errorf("the seed was %d", earlier.Seed)
	case (now.Shard == nil) != (earlier.Shard == nil) || now.Shard != nil && (now.Shard.Index != earlier.Shard.Index || now.Shard.Of != earlier.Shard.Of):
		return errors.New("the shard is not the one that it began with")
	case !sameTrials(now.Scenarios, earlier.Scenarios):
		return errors.New("the selection of scenarios or trials is not the one that it began with")
	}
	return nil
}

func sameAgents(a, b *record.Manifest) bool {
	return slices.EqualFunc(a.Provenance.Agents, b.Provenance.Agents, func(a, b record.Agent) bool { return a.Commit == b.Commit && slices.Equal(a.Files, b.Files) })
}

func sameTrials(a, b []record.Scenario) bool {
	return slices.EqualFunc(a, b, func(a, b record.Scenario) bool { return a.ID == b.ID && a.Offset == b.Offset && a.Trials == b.Trials })
}
