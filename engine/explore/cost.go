package explore

import (
	"fmt"

	"github.com/preflight/preflight/engine/record"
)

// A bill is what one trial asked of real models.
type bill struct {
	requests, recalled int
	cost               float64 // of what is known
	unknown            bool    // some cost is not
}

func billOf(t *record.Trial) (b bill) {
	add := func(cost *float64) {
		if cost == nil {
			b.unknown = true
		} else {
			b.cost += *cost
		}
	}
	if t.Usage != nil {
		add(t.Usage.Cost)
		b.recalled = t.Usage.Recalled
	}
	for _, call := range t.ModelCalls {
		if call.Turn == 0 && call.Fault == "" {
			b.requests++
		}
	}
	for _, call := range t.OwnModelCalls {
		add(call.Cost)
		b.requests++
		if call.Recalled {
			b.recalled++
		}
	}
	return b
}

func (e *explorer) spend(p *probe, t *record.Trial) {
	b := billOf(t)
	e.cost, e.dearest, e.costUnknown = e.cost+b.cost, max(e.dearest, b.cost), e.costUnknown || b.unknown
	if b.unknown && e.MaxCost > 0 {
		e.cutShort = "a trial's cost is unknown, so the cost limit cannot be kept"
	}
	if !p.ran {
		e.bills[p] = b
	}
}

// estimate says what the probes may cost, going by their scenarios' first runs. On average a fault comes half way through.
func (e *explorer) estimate(probes []*probe) {
	fewest, whole := 0, 0
	for _, p := range probes {
		requests := e.bills[e.probes[variant{base: p.base}.id()]].requests
		fewest, whole = fewest+min(requests, 1), whole+requests
	}
	paid, _ := e.answers.Counts()
	if whole == 0 || paid == 0 {
		return
	}
	most := (whole + fewest) / 2
	text := fmt.Sprintf("estimate for %d variants: about %d paid model requests if each fault ends the conversation, and %d if it goes on", len(probes), fewest, most)
	if each := e.cost / float64(paid); !e.costUnknown {
		text += fmt.Sprintf(", at a cost of %.4f to %.4f", each*float64(fewest), each*float64(most))
	}
	e.Note(text)
}

// requests is nil if no real model was asked.
func (e *explorer) requests() *record.ModelRequests {
	paid, recalled := e.answers.Counts()
	if paid == 0 {
		return nil
	}
	r := &record.ModelRequests{Paid: paid, Recalled: recalled, Confirming: e.confirming}
	if !e.costUnknown {
		r.Cost = &e.cost
	}
	return r
}
