package judge

import (
	"fmt"
	"slices"

	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/record"
)

// events returns the trial's events, as conditions see them.
func (t *trial) events() []any {
	events := []any{}
	for _, e := range t.Events {
		var first any
		accepted := 0.0
		for _, delivery := range e.Deliveries {
			if delivery.Accepted() {
				accepted++
				if first == nil {
					first = delivery.AtMS
				}
			}
		}
		events = append(events, map[string]any{
			"id": e.ID, "type": e.Type, "data": e.Data, "tool": e.Tool, "fault": e.Fault,
			"delivered": accepted > 0, "deliveries": accepted, "emitted_ms": e.EmittedMS, "delivered_ms": first,
		})
	}
	return events
}

// unfiredEventFaults counts a duplicate or a reorder only if the agent was there to see it.
func (t *trial) unfiredEventFaults() (found []violation) {
	for i, f := range t.scenario.EventFaults {
		fired, why := false, ""
		for _, e := range t.Events {
			switch {
			case fired || e.FaultNumber != i+1:
			case f.Kind == fault.Duplicate.Name && (seen(e, false) == 0 || seen(e, true) == 0):
				why = " (the agent did not take both copies)"
			case f.Kind == fault.Reorder.Name && !t.overtaken(e):
				why = " (no later event reached the agent first)"
			default:
				fired = true
			}
		}
		if !fired {
			found = append(found, violation{source: f.Source, status: record.Unjudged, message: fmt.Sprintf(
				"the %s fault on the event %s never fired%s, so the scenario did not test what it says", f.Kind, list(f.Events, "or"), why)})
		}
	}
	return found
}

// seen returns the order of the first delivery of an event, or of its copy, that the agent answered; 0 for none.
func seen(e record.Event, duplicate bool) int {
	for _, delivery := range e.Deliveries {
		if delivery.Status != 0 && delivery.Duplicate == duplicate {
			return delivery.Order
		}
	}
	return 0
}

func (t *trial) overtaken(e record.Event) bool {
	own := seen(e, false)
	return slices.ContainsFunc(t.Events, func(later record.Event) bool {
		order := seen(later, false)
		return later.Number > e.Number && order > 0 && (own == 0 || order < own)
	})
}
