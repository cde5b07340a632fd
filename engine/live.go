package engine

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// announced tells of a call to a real tool before it is sent: a worker its coordinator, and a runner its folder.
type announced struct {
	gateway.Upstreams
	trial *trial
}

func (a announced) Call(tool *spec.Tool, body []byte, relay gateway.Relay) (gateway.Outcome, error) {
	if err := a.trial.announce(tool); err != nil {
		return gateway.Outcome{}, err
	}
	return a.Upstreams.Call(tool, body, relay)
}

func (t *trial) announce(tool *spec.Tool) error {
	switch {
	case t.errand != nil && tool.Live():
		return t.errand.insist(calling + tool.Name)
	case t.errand != nil:
		return t.errand.touch(calling + tool.Name)
	case !tool.Live():
		return nil
	}
	err := t.noteWrite(t.job, tool.Name)
	if err == nil {
		t.wroteLive.Store(true)
	}
	return err
}

// calling, with a tool's name, is how a worker tells of a call.
const calling = "call "

// noteWrite must come before a write to a live system. Once it returns, no resume repeats the trial.
func (r *runner) noteWrite(j job, tool string) error {
	return r.folder.Intend(record.LiveWrite{Scenario: j.scenarioID, Index: j.index, Tool: tool, At: time.Now().UTC()})
}

// cutOff is the ending of a job that an earlier runner left in the middle of its live writes.
func (r *runner) cutOff(j job) ending {
	var tools []string
	for _, write := range j.written {
		tools = append(tools, write.Tool)
	}
	slices.Sort(tools)
	return r.lost(j, j.written[0].At, errCutOff(strings.Join(slices.Compact(tools), ", ")))
}

func errCutOff(tools string) error {
	return fmt.Errorf("the run was cut off after this trial had begun to write to a live system (%s). It is not run again, as that could repeat the write; check that system by hand", tools)
}

// liveTools names the live tools that the trial called.
func (t *trial) liveTools() string {
	var tools []string
	for _, tool := range t.suite.Tools {
		if tool.Live() && slices.ContainsFunc(t.record.Calls, func(c record.Call) bool { return c.Tool == tool.Name }) {
			tools = append(tools, tool.Name)
		}
	}
	return strings.Join(tools, ", ")
}
