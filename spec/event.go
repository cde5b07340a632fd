package spec

import (
	"net"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/spec/condition"
)

// An Emit is an event that a simulation sends.
type Emit struct {
	Type  string
	Data  *Expr // nil for an empty object
	When  *Expr // nil for always
	Delay time.Duration
}

// A Webhook is where an agent takes events.
type Webhook struct {
	URL string // on loopback; it may hold $(PREFLIGHT_PORT) and $(PREFLIGHT_TRIAL_ID)
}

// Address returns the URL for one trial.
func (w *Webhook) Address(port, trialID string) string {
	return strings.NewReplacer("$(PREFLIGHT_PORT)", port, "$(PREFLIGHT_TRIAL_ID)", url.PathEscape(trialID)).Replace(w.URL)
}

// EventTypes returns the types of event that the suite's tools emit, sorted.
func (s *Suite) EventTypes() []string {
	types := map[string]bool{}
	for _, tool := range s.Tools {
		if tool.Simulation != nil {
			for _, emit := range tool.Simulation.Emits {
				types[emit.Type] = true
			}
		}
	}
	return sortedKeys(types)
}

func decodeEmits(b *block, seen scope) []Emit {
	var emits []Emit
	b.each("emit", labelled, func(b *block) {
		emits = append(emits, Emit{
			Type: b.label, Data: b.expr("data", seen, condition.WantAny, ""), When: b.condition("when", seen), Delay: b.duration("delay", 0, 0),
		})
	})
	return emits
}

func decodeWebhook(b *block) *Webhook {
	webhook := &Webhook{URL: b.text("webhook_url")}
	if webhook.URL == "" {
		return nil
	}
	const example = `For example: webhook_url = "http://127.0.0.1:$(PREFLIGHT_PORT)/webhook".`
	sample := webhook.Address("1", "id")
	switch address, err := url.Parse(sample); {
	case strings.Contains(sample, "$("):
		b.fail(b.place("webhook_url"), "webhook_url expands only $(PREFLIGHT_PORT) and $(PREFLIGHT_TRIAL_ID)", example)
	case err != nil || address.Scheme != "http" || address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback():
		b.fail(b.place("webhook_url"), "webhook_url must be an http address on loopback", "Made-up events must not reach a real system. "+example)
	}
	return webhook
}

// decodeEventFault takes a fault block that is aimed at events.
func decodeEventFault(b *block, s *Scenario) bool {
	if !b.has("event") && !OnEvent.has(b.label) {
		return false
	}
	b.require("event")
	f := &Fault{Kind: FaultKind(b.label), Events: matchEvents(b), Call: b.count("call", 1, 1, maxCalls), Source: b.source()}
	f.When = b.condition("when", func() condition.Fields {
		fields := b.worldScope()
		fields["event"] = condition.Object("field", condition.Fields{"type": b.types.event, "data": nil}, condition.Closed)
		fields["tool"], fields["agent"], fields["args"] = b.types.tool, b.types.agent, b.types.anyArgs
		return fields
	})
	decodeFaultKind(b, OnEvent, f)
	s.EventFaults = append(s.EventFaults, f)
	return true
}

func matchEvents(b *block) []string {
	glob, types := b.text("event"), b.eventTypes
	matched := slices.DeleteFunc(slices.Clone(types), func(name string) bool {
		matches, _ := path.Match(glob, name)
		return !matches && name != glob && glob != "*"
	})
	if b.has("event") && len(types) == 0 {
		b.fail(b.place("event"), "no tool emits an event", "Add emit %q { … } to a simulate block.", glob)
	} else if b.has("event") && len(matched) == 0 {
		b.known(b.place("event"), "event", glob, types)
	}
	return matched
}

func (l *loader) eventsType() *condition.Type {
	return condition.List(condition.Object("field", condition.Fields{
		"id": condition.String, "type": l.types.event, "data": nil, "tool": l.types.tool,
		"fault":     condition.Name("fault", faultKinds[OnEvent], condition.Closed),
		"delivered": condition.Bool, "deliveries": condition.Number,
		"emitted_ms": condition.Number, "delivered_ms": nil,
	}, condition.Closed))
}
