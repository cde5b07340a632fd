package engine

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/preflight/preflight/approvals"
	"github.com/preflight/preflight/engine/record"
)

// SetAsideDamage takes the damaged lines out of a locked folder's logs, and returns a sentence on each log that had any.
func (p *Plan) SetAsideDamage(folder *record.Folder) (notes []string, err error) {
	for _, log := range []struct {
		name, consequence string
		setAside          func(name string) ([]int, error)
	}{
		{record.LiveFile, "Any unfinished trial may have written to a live system, so none is run again.", func(name string) ([]int, error) {
			planned := plannedIn(&folder.Manifest)
			sound := func(w *record.LiveWrite) bool { return w.Unknown || planned(w.Scenario, w.Index) }
			return record.SetAsideLines(folder, name, sound, &record.LiveWrite{Unknown: true, At: time.Now().UTC()})
		}},
		{record.TrialsFile, "What is missing is run again, unless it wrote to a live system.", func(name string) ([]int, error) {
			return record.SetAsideLines(folder, name, soundTrials(&folder.Manifest), nil)
		}},
		{record.ParkedFile, "A trial that is still unfinished starts without that parked run.", func(name string) ([]int, error) {
			planned := plannedIn(&folder.Manifest)
			return record.SetAsideLines(folder, name, func(t *record.Trial) bool { return planned(t.Scenario, t.Index) }, nil)
		}},
		{record.ApprovalsFile, "A lost request is asked again if it comes up, and a lost vote must be given again.", func(name string) ([]int, error) {
			return record.SetAsideLines(folder, name, p.soundApprovals(), nil)
		}},
	} {
		numbers, err := log.setAside(log.name)
		if err != nil {
			return notes, err
		} else if numbers == nil {
			continue
		}
		which := fmt.Sprintf("%s:%d", filepath.Join(folder.Dir, log.name), numbers[0])
		if len(numbers) > 1 {
			which += fmt.Sprintf(" (and %d more)", len(numbers)-1)
		}
		notes = append(notes, fmt.Sprintf("%s is damaged, and was set aside in %s. %s", which, record.DamagedFile, log.consequence))
	}
	return notes, nil
}

func plannedIn(manifest *record.Manifest) func(scenarioID string, index int) bool {
	byID := map[string]*record.Scenario{}
	for i, s := range manifest.Scenarios {
		byID[s.ID] = &manifest.Scenarios[i]
	}
	return func(scenarioID string, index int) bool {
		s := byID[scenarioID]
		return s != nil && s.Offset < index && index <= s.Offset+s.Trials
	}
}

// soundTrials accepts each planned trial once, with a verdict.
func soundTrials(manifest *record.Manifest) func(*record.Trial) bool {
	planned, seen := plannedIn(manifest), map[place]bool{}
	verdicts := []record.Verdict{record.Passed, record.Failed, record.Error, record.Blocked}
	return func(t *record.Trial) bool {
		at := place{t.Scenario, t.Index}
		sound := planned(t.Scenario, t.Index) && !seen[at] && slices.Contains(verdicts, t.Verdict)
		seen[at] = seen[at] || sound
		return sound
	}
}

// soundApprovals accepts the entries of requests whose opening is there.
func (p *Plan) soundApprovals() func(*approvals.Entry) bool {
	opened := map[string]bool{}
	return func(entry *approvals.Entry) bool {
		if entry.Opened != nil {
			opened[entry.Ticket] = p.config.Suite.Policy(entry.Opened.Policy) != nil
		}
		return opened[entry.Ticket]
	}
}
