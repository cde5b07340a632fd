package gateway

import (
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// afterAnswer fires the changes that the answer sets off, and attaches their notices.
func (c *call) afterAnswer() {
	if c.reached {
		c.g.answered[c.Tool]++
		c.fireChanges(func(change *spec.Change) bool { return change.After == c.Tool && change.Call == c.g.answered[c.Tool] })
	}
	// A notice whose answer a fault took goes with the next one.
	if c.reached || c.Status != 0 && c.Fault == "" {
		c.Notice, c.g.notices = strings.Join(c.g.notices, "\n"), nil
	}
}

func (c *call) fireChanges(due func(*spec.Change) bool) {
	for _, change := range c.g.Scenario.Changes {
		if c.g.fired[change] || !due(change) {
			continue
		}
		c.g.fired[change] = true
		if len(change.Steps) > 0 {
			draft := c.g.world.Draft(c.env())
			if err := draft.Apply(change.Steps); err != nil {
				c.addProblem(err)
				continue
			}
			draft.Commit()
		}
		for _, tool := range change.Revoke {
			c.g.revoked[tool] = true
		}
		if change.Notice != "" {
			c.g.notices = append(c.g.notices, change.Notice)
		}
		c.g.changes = append(c.g.changes, record.Change{Name: change.Name, AtMS: c.g.now(), Call: c.Number, Notice: change.Notice, Revoked: change.Revoke})
	}
}
