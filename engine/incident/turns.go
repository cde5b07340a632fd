package incident

import (
	"cmp"
	"slices"

	"github.com/preflight/preflight/spec"
)

// wholeConversation returns nil unless the user spoke several times.
func wholeConversation(turns []turn, calls []*call) *Trace {
	if len(turns) < 2 {
		return nil
	}
	return &Trace{input: turns[0].text, calls: calls, turns: turns}
}

// For returns the whole conversation if the scenario's agent can hold one, and otherwise the trace of one turn.
func (t *Trace) For(options Options) *Trace {
	suite := options.Suite
	if t.whole == nil || suite == nil {
		return t
	}
	for name, agent := range suite.Agents {
		chosen := name == options.Agent || len(suite.Agents) == 1
		if chosen && suite.Converses(agent, &spec.User{Replies: make([]spec.UserReply, 1)}) {
			return t.whole
		}
	}
	return t
}

// tracedTurns are the user's messages that arrived during a trace of spans. History from before it is not among them,
// as the trace lacks the calls of those turns.
type tracedTurns struct {
	latest  *conversation
	turns   []turn
	started []float64
}

func (t *tracedTurns) add(talk *conversation, started float64) {
	if len(talk.turns) == 0 {
		return
	}
	// A helper agent has messages of its own, and a framework may speak in the user's role after a call.
	if t.latest != nil && (len(talk.turns) == len(t.latest.turns) || !talk.repeatsTurns(t.latest) || talk.latest().answers == "") {
		return
	}
	t.latest, t.turns, t.started = talk, append(t.turns, talk.latest()), append(t.started, started)
}

// among places the turns among the trace's calls, which are in order of start.
func (t *tracedTurns) among(calls []*call) []turn {
	for i, started := range t.started {
		t.turns[i].firstCall, _ = slices.BinarySearchFunc(calls, started, func(c *call, at float64) int { return cmp.Compare(c.started, at) })
	}
	return t.turns
}
