package trial

import (
	"context"
	"fmt"
	"strings"

	"github.com/preflight/preflight/engine/internal/events"
)

func (e *execution) openEvents(context.Context) (func(), error) {
	config := events.Config{
		Suite: e.config.Suite, Scenario: e.job.Scenario, Started: e.gateway.Started, Salt: fmt.Sprintf("%d %q %d", e.config.Seed, e.job.ScenarioID, e.job.Index),
		Broke: e.gateway.Broke,
	}
	if e.job.Scenario.Agent.Command == nil {
		config.Salt += e.job.ID // an agent that is already running remembers the ids of earlier runs
	}
	listens := false
	for _, a := range e.config.Suite.Agents {
		listens = listens || a.Webhook != nil
		if a.Webhook != nil && strings.Contains(a.Webhook.URL, "$(PREFLIGHT_PORT)") {
			if err := e.reservePort(); err != nil {
				return nil, err
			}
		}
	}
	if len(e.config.Suite.EventTypes()) == 0 {
		return nil, nil
	}
	if port := e.variables["PREFLIGHT_PORT"]; listens {
		config.Webhook = func() string {
			if a := e.gateway.Admitted(); a != nil && a.Webhook != nil {
				return a.Webhook.Address(port, e.job.ID)
			}
			return ""
		}
	}
	feed := events.Open(config)
	e.gateway.Emit = feed.Emit
	e.variables["PREFLIGHT_EVENTS_URL"] = e.door.Mount("events", feed)
	return func() { e.record.Events = feed.Close() }, nil
}
