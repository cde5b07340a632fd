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
	hidden := p.suite.HiddenValues()
	declared := slices.Collect(maps.Values(p.secrets))
	for name, value := range p.suite.PassedSecrets(func(name string) string { return p.shell[name] }) {
		if slices.Contains(declared, value) {
			continue
		}
		if p.secrets[name] != "" {
			name += "#pass_env"
		}
		hidden[name] = value
	}
	maps.Copy(hidden, p.secrets)
	maps.Copy(hidden, overriddenSecrets(p.suite, p.scenarios))
	p.reveal = record.Revealer(hidden)
	for _, name := range record.OwnSecrets() {
		if value := p.shell[name]; len(value) >= spec.MinSecretLength && hidden[name] == "" {
			hidden[name] = value
		}
	}
	p.redactor = record.NewRedactor(hidden)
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
