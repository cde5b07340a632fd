package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// hideSecrets makes the plan's redactor, once its declared secrets have their values.
func (p *Plan) hideSecrets() {
	hidden := p.config.Suite.HiddenValues()
	declared := slices.Collect(maps.Values(p.config.Secrets))
	for name, value := range p.config.Suite.PassedSecrets(func(name string) string { return p.config.Shell[name] }) {
		if slices.Contains(declared, value) {
			continue
		}
		if p.config.Secrets[name] != "" {
			name += "#pass_env"
		}
		hidden[name] = value
	}
	maps.Copy(hidden, p.config.Secrets)
	maps.Copy(hidden, overriddenSecrets(p.config.Suite, p.scenarios))
	p.config.Reveal = record.Revealer(hidden)
	for _, name := range record.OwnSecrets() {
		if value := p.config.Shell[name]; len(value) >= spec.MinSecretLength && hidden[name] == "" {
			hidden[name] = value
		}
	}
	p.config.Redactor = record.NewRedactor(hidden)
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

// NeedsSecret reports whether the plan cannot run without a value for the secret.
func (p *Plan) NeedsSecret(secret string) bool {
	if p.modelNeeds(secret) {
		return true
	}
	if !p.config.Replaying() && slices.ContainsFunc(p.config.Suite.Upstreams, func(u *spec.Upstream) bool { return slices.Contains(u.Secrets, secret) }) {
		return true
	}
	return slices.ContainsFunc(p.Agents(), func(a *spec.Agent) bool { return slices.Contains(a.Secrets, secret) }) &&
		slices.ContainsFunc(p.scenarios, func(s *spec.Scenario) bool {
			_, overridden := s.Env[secret]
			return s.Skip == "" && !overridden
		})
}

// modelNeeds reports whether the secret is a key for a real API that the plan may call.
func (p *Plan) modelNeeds(secret string) bool {
	m := p.config.Suite.Model
	keyOf := func(own *spec.OwnModel) bool { return own != nil && own.API.Secret == secret }
	return m != nil && !p.config.Cassettes.Replay && slices.ContainsFunc(p.scenarios, func(s *spec.Scenario) bool {
		agents := len(s.Model.Script) == 0 && (m.OpenAI.Secret == secret || m.Anthropic.Secret == secret)
		return s.Skip == "" && (agents || keyOf(m.JudgeModel()) || s.User.Instructions != "" && keyOf(m.UserModel()))
	})
}
