package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/preflight/preflight/engine/internal/events"
)

func (t *trial) openEvents(context.Context) (func(), error) {
	config := events.Config{
		Suite: t.suite, Scenario: t.scenario, Started: t.gateway.Started, Salt: fmt.Sprintf("%d %q %d", t.seed, t.scenarioID, t.index),
		Broke: t.gateway.Broke,
	}
	if t.scenario.Agent.Command == nil {
		config.Salt += t.id // an agent that is already running remembers the ids of earlier runs
	}
	listens := false
	for _, a := range t.suite.Agents {
		listens = listens || a.Webhook != nil
		if a.Webhook != nil && strings.Contains(a.Webhook.URL, "$(PREFLIGHT_PORT)") {
			if err := t.reservePort(); err != nil {
				return nil, err
			}
		}
	}
	if len(t.suite.EventTypes()) == 0 {
		return nil, nil
	}
	if port := t.own["PREFLIGHT_PORT"]; listens {
		config.Webhook = func() string {
			if a := t.gateway.Admitted(); a != nil && a.Webhook != nil {
				return a.Webhook.Address(port, t.id)
			}
			return ""
		}
	}
	feed := events.Open(config)
	t.gateway.Emit = feed.Emit
	t.own["PREFLIGHT_EVENTS_URL"] = t.door.Mount("events", feed)
	return func() { t.record.Events = feed.Close() }, nil
}
