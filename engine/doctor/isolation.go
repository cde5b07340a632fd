package doctor

import (
	"os"
	"slices"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

func (d *doctor) examineIsolation() {
	agents := d.plan.Agents()
	for _, a := range agents {
		if a.Isolation == spec.IsolationOff {
			d.say(Sound, a.Source, "the agent %s is not isolated, as its isolation is off", a.Name)
		}
	}
	if !slices.ContainsFunc(agents, (*spec.Agent).Isolable) {
		return
	}
	var isolator process.Isolator
	defer isolator.Close()
	offer, err := isolator.Offer(d.config.Shell)
	switch {
	case err != nil:
		d.say(Broken, spec.Source{}, "%v", err)
		return
	case offer.Level == record.FullIsolation:
		d.say(Sound, spec.Source{}, "isolation is full")
	case offer.Chosen:
		d.say(Sound, spec.Source{}, "isolation is %s: %s", offer.Level, offer.Why)
	default:
		d.say(Doubtful, spec.Source{}, "isolation is %s: %s", offer.Level, offer.Why)
	}
	for _, a := range agents {
		if a.Isolation == spec.IsolationRequired && offer.Level != record.FullIsolation {
			d.say(Broken, a.Source, "the agent %s requires full isolation", a.Name)
		}
		for _, path := range a.Writable {
			if _, err := os.Stat(d.config.WritablePath(path)); err != nil {
				d.say(Doubtful, a.Source, "%s is in the writable of %s, and does not exist; create it, unless a build or a setup does", path, a.Name)
			}
		}
	}
}
