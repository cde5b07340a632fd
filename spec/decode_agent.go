package spec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// MinSecretLength keeps out values that would turn up in any output by chance.
const MinSecretLength = 4

// minHiddenDigits can be lower, as a short number is only redacted where it stands alone.
const minHiddenDigits = 3

func decodeSecret(b *block) {
	secret := &Secret{Name: b.name(), Value: b.text("value"), FromEnv: b.text("from_env"), Source: b.source()}
	b.suite.Secrets = append(b.suite.Secrets, secret)
	value, given := b.value("value")
	_, fromEnv := b.value("from_env")
	switch {
	case b.has("value") && !value.IsKnown():
	case given == fromEnv:
		b.fail(b.syntax.DefRange(), b.String()+" needs either value or from_env",
			`Give a fake as value = "…", or name the variable that holds it as from_env = "NAME".`)
	case given && len(secret.Value) < MinSecretLength:
		b.fail(b.syntax.DefRange(), b.String()+" is too short to be told from other text",
			"Use at least %d characters. To test an empty secret, override it in a scenario's env.", MinSecretLength)
	}
}

// HiddenValues returns the texts and numbers in the suite that must not be shown: its
// secrets' values by their names, and sensitive variables' by names such as var.token.
func (s *Suite) HiddenValues() map[string]string {
	values := map[string]string{}
	var collect func(name string, value any)
	collect = func(name string, value any) {
		switch v := value.(type) {
		case string:
			if len(v) >= MinSecretLength {
				values[name] = v
			}
		case float64, json.Number:
			if text, _ := jsonvalue.NumberText(v); len(strings.TrimPrefix(text, "-")) >= minHiddenDigits {
				values[name] = strings.TrimPrefix(text, "-")
			}
		case []any:
			for i, item := range v {
				collect(fmt.Sprintf("%s.%d", name, i), item)
			}
		case map[string]any:
			for key, item := range v {
				collect(name+"."+key, item)
			}
		}
	}
	for _, name := range s.Sensitive {
		collect("var."+name, s.Vars[name])
	}
	for _, secret := range s.Secrets {
		collect(secret.Name, secret.Value)
	}
	return values
}

// hideSecrets stars secrets out of messages, which quote the suite's lines.
func (l *loader) hideSecrets(diags Diagnostics) Diagnostics {
	var forms []string
	for _, value := range l.suite.HiddenValues() {
		forms = append(forms, value)
		for _, quoted := range []string{strconv.Quote(value), jsonText(value)} {
			forms = append(forms, quoted[1:len(quoted)-1])
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) // one may hold another
	for _, value := range slices.Compact(forms) {
		stars := strings.Repeat("*", utf8.RuneCountInString(value))
		for i := range diags {
			for _, text := range []*string{&diags[i].Summary, &diags[i].Detail, &diags[i].Source.Text} {
				*text = strings.ReplaceAll(*text, value, stars)
			}
		}
	}
	return diags
}

func (l *loader) secretNames() []string {
	var names []string
	for _, secret := range l.suite.Secrets {
		names = append(names, secret.Name)
	}
	return names
}

func decodeAgent(b *block) {
	agent := &Agent{
		Name:         b.name(),
		Command:      b.command("command"),
		Dir:          b.text("dir"),
		Env:          b.env("env"),
		PassEnv:      b.texts("pass_env"),
		Secrets:      b.someOf("secrets", "secret", b.secretNames()),
		Role:         b.text("role"),
		Build:        b.command("build"),
		Files:        listedFiles(b),
		InferOutcome: b.flag("infer_outcome", false),
		Webhook:      decodeWebhook(b),
		Source:       b.source(),
	}
	b.text("description")
	decodeReach(b, agent)
	decodeChat(b, agent)
	decodeIsolation(b, agent)
	// An outcome block cannot see the outcome that it decides.
	beforeOutcome := func() condition.Fields {
		fields := b.trialScope(nil)()
		delete(fields, "outcome")
		return fields
	}
	b.each("outcome", labelled, func(b *block) {
		b.require("when")
		b.noTypo(b.syntax.LabelRanges[0], "outcome", b.label, builtInOutcomes)
		agent.Outcomes = append(agent.Outcomes, OutcomeRule{Outcome: b.name(), When: b.condition("when", beforeOutcome)})
	})
	decodeMCPConfig(b, agent)
	b.suite.Agents[agent.Name] = agent
}

var builtInOutcomes = []string{Completed, Stopped, Escalated, Asked, HandedOff, Aborted, TimedOut, OverBudget}

func (l *loader) agentRoles() []string {
	roles := []string{}
	for _, name := range sortedKeys(l.suite.Agents) {
		if role := l.suite.Agents[name].Role; role != "" {
			roles = append(roles, role)
		}
	}
	return roles
}
