package markdown

import (
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

// exploration lists findings, and not the variants and reruns that led to them.
func exploration(s *reports.Summary) string {
	text := opening(s) + signOff(s.SignOff).String()
	if e := s.Exploration; e != nil {
		notes := titled("Notes", large)
		for _, note := range e.Notes {
			notes.item("%s", code(note))
		}
		text += join(discoveries("Findings", e.Findings), discoveries("Unconfirmed", e.Unconfirmed), notes)
	}
	return text + join(untested(s), waivers(s), provenance(s))
}

func discoveries(title string, found []record.Discovery) *section {
	out := titled(title, 4*large)
	for _, f := range found {
		out.item("%s: %s in %s; again in %d of %d trials", code(f.Name), code(f.Message), code(f.Variant), f.Reproduced, f.Reruns)
	}
	return out
}
