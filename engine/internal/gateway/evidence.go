package gateway

import (
	"encoding/json"
	"fmt"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/jsonvalue"
)

const (
	// MaxDepth is how deep arguments and real results may be nested. Conditions take 1,000 levels, and encoding/json 10,000.
	MaxDepth = 200
	// maxEvidence is the most bytes of JSON that one trial's calls may take.
	maxEvidence = 128 << 20
)

// keepEvidence counts an answered call against the trial's limit. In a large trial it packs the results.
func (c *call) keepEvidence() {
	within := c.g.evidence <= maxEvidence
	c.g.evidence += min(len(c.request.Body), MaxBody) + c.eventBytes
	c.Result = c.g.keep(c.Result, len(c.Message))
	truth := c.Result
	if c.Actual != nil {
		c.Actual.Result = c.g.keep(c.Actual.Result, len(c.Actual.Message))
		truth = c.Actual.Result
	}
	if _, packed := truth.(jsonvalue.Packed); packed && c.Committed {
		if use := c.keyUse(); use != nil && use.call == c.Number {
			use.result = truth
		}
	}
	if within && c.g.evidence > maxEvidence {
		c.addProblem(fmt.Errorf("the arguments, results and events of this trial's calls are over the limit of %d MiB; have the tools return less, or split the scenario", maxEvidence>>20))
		c.g.overspend("its calls took more than %d MiB", maxEvidence>>20)
	}
}

// keep counts a result and its message, and returns the result in the form to hold it in.
func (g *Gateway) keep(result any, messageSize int) any {
	text, _ := json.Marshal(result)
	g.evidence += len(text) + messageSize
	if g.evidence < record.PackFrom || len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return result
	}
	return jsonvalue.Packed(text)
}
