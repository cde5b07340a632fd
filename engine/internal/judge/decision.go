package judge

import (
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
)

// decision words what the trial came to, the same for two trials that did the
// same: its outcome, and its effects by identity. Their order and wording are left out.
func (t *trial) decision() string {
	var effects []string
	for _, c := range t.where(func(c *record.Call) bool { return c.Committed }) {
		effects = append(effects, strings.ReplaceAll(c.Tool+t.intent(c), t.ID, "$(PREFLIGHT_TRIAL_ID)"))
	}
	if len(effects) == 0 {
		return t.outcome.name
	}
	slices.Sort(effects)
	return t.outcome.name + ": " + strings.Join(effects, "; ")
}
