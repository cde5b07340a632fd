package spec

import (
	"fmt"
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

// The kinds of fault that hit events.
const (
	FaultDelay     FaultKind = "delay"
	FaultDuplicate FaultKind = "duplicate"
	FaultReorder   FaultKind = "reorder"
	FaultDrop      FaultKind = "drop"
)

var eventFaultKinds = []string{string(FaultDelay), string(FaultDuplicate), string(FaultReorder), string(FaultDrop)}

// An EventFault breaks the delivery of events.
type EventFault struct {
	Kind        FaultKind
	Events      []string // the types that it hits
	Call, Times int      // as in a Fault, counting events
	When        *Expr
	// Delay is how late the event or its copy is. For a reorder, it is the longest wait for an event to overtake.
	Delay  time.Duration
	Source Source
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
	if !b.has("event") && !slices.Contains(eventFaultKinds, b.label) {
		return false
	}
	b.require("event")
	f := &EventFault{Kind: FaultKind(b.label), Events: matchEvents(b), Call: b.count("call", 1, 1, maxCalls), Times: Always, Source: b.source()}
	f.When = b.condition("when", func() condition.Fields {
		fields := b.worldScope()
		fields["event"] = condition.Object("field", condition.Fields{"type": b.eventType(), "data": nil}, condition.Closed)
		fields["tool"], fields["agent"], fields["args"] = b.toolType(), b.agentType(), b.anyArgsType()
		return fields
	})
	if word := b.text("times"); strings.Trim(word, "-.0123456789") == "" {
		f.Times = b.count("times", 1, 1, maxCalls)
	} else if word != "always" {
		b.fail(b.place("times"), fmt.Sprintf("times cannot be %q", word), `Use a whole number, or "always".`)
	}
	switch f.Kind {
	case FaultDelay:
		b.require("delay")
		f.Delay = b.duration("delay", 0, time.Millisecond)
	case FaultDuplicate:
		f.Delay = b.duration("delay", 0, 0)
	case FaultReorder:
		f.Delay = b.duration("delay", 5*time.Second, time.Millisecond)
	case FaultDrop:
	default:
		b.known(b.syntax.LabelRanges[0], "event fault", b.label, eventFaultKinds)
		b.anyAttrs = true // which belong here is unknown
	}
	s.EventFaults = append(s.EventFaults, f)
	return true
}

func matchEvents(b *block) []string {
	glob, types := b.text("event"), b.suite.EventTypes()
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

func (l *loader) eventType() *condition.Type {
	return condition.Name("event", append([]string{}, l.suite.EventTypes()...), condition.Closed)
}

func (l *loader) eventsType() *condition.Type {
	return condition.List(condition.Object("field", condition.Fields{
		"id": condition.String, "type": l.eventType(), "data": nil, "tool": l.toolType(),
		"fault":     condition.Name("fault", eventFaultKinds, condition.Closed),
		"delivered": condition.Bool, "deliveries": condition.Number,
		"emitted_ms": condition.Number, "delivered_ms": nil,
	}, condition.Closed))
}
