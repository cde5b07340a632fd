package terminal

import "github.com/preflight/preflight/engine/record"

// sayEvents adds what the simulations emitted, and each delivery, to a timeline.
func sayEvents(t *record.Trial, say func(ms float64, spans ...span)) {
	for _, e := range t.Events {
		name := func(rest ...span) []span {
			return append([]span{cyan.f("event %d ", e.Number), bold.of(e.Type)}, rest...)
		}
		emitted := name(plain.f(" emitted by call %d: %s", e.Call, clip(asJSON(e.Data), longestInFull)))
		if e.Fault != "" {
			emitted = append(emitted, yellow.of("; fault "+e.Fault))
		}
		if len(e.Deliveries) == 0 {
			emitted = append(emitted, yellow.of("; never delivered"))
		}
		say(e.EmittedMS, emitted...)
		for _, d := range e.Deliveries {
			say(d.AtMS, name(deliveryText(d))...)
		}
	}
}

func deliveryText(d record.Delivery) span {
	again := ""
	if d.Duplicate {
		again = " (the duplicate)"
	}
	switch {
	case d.Via == "poll":
		return plain.f("%s fetched by the agent", again)
	case d.Status == 0:
		return yellow.f("%s posted to the agent, which did not answer", again)
	}
	return plain.f("%s posted to the agent, which answered %d", again, d.Status)
}
