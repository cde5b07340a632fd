package gateway

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/preflight/preflight/engine/record"
)

// enforceBudget ends an agent that has made too many calls.
func (c *call) enforceBudget() {
	if budget := c.g.Scenario.Budget.Calls; c.g.counted > budget {
		c.g.overspend("it made more than %d calls", budget)
	}
}

// countRepeat ends an agent that is going round in circles. The key is left out, as a loop often makes a new one.
func (c *call) countRepeat() {
	budget := c.g.Scenario.Budget.Repeats
	if budget == 0 || c.tool == nil || c.goesToAgent() && !c.inProcess.returned {
		return
	}
	exchange, _ := json.Marshal([]any{c.Tool, c.tool.Fingerprint(c.Args), c.Status, c.Code, c.Result})
	same := sha256.Sum256(exchange)
	c.g.repeats[same]++
	if c.g.repeats[same] > budget {
		c.g.overspend("it made the same call to %s, with the same answer, more than %d times", c.Tool, budget)
	}
}

func (g *Gateway) overspend(format string, args ...any) {
	if g.overspent == "" {
		g.overspent = fmt.Sprintf(format, args...)
	}
	g.End(record.OverBudget)
}
