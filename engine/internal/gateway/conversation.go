package gateway

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// Moment returns the trial's time, and how many calls have arrived.
func (g *Gateway) Moment() (ms float64, calls int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.now(), len(g.calls)
}

// Fits evaluates the condition of a user's reply, on the trial so far.
func (g *Gateway) Fits(when *spec.Expr) (bool, error) {
	if when == nil {
		return true, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	env := condition.Env{"state": g.world.State(), "effects": g.effects, "var": g.Suite.Vars, "matrix": g.Scenario.Matrix}
	maps.Copy(env, g.history(len(g.calls)))
	return facts.Holds(when, env)
}

// history returns the first calls and all the words, as expressions see them.
func (g *Gateway) history(calls int) condition.Env {
	seen := []any{}
	for _, c := range g.calls[:calls] {
		if !c.Withdrawn {
			seen = append(seen, facts.Call(c))
		}
	}
	env := facts.Conversation(g.User.Transcript())
	env["calls"] = seen
	return env
}

// EndLongConversation ends an agent whose user has run out of turns.
func (g *Gateway) EndLongConversation() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.overspend("the conversation was not over after %d turns, its max_turns", g.Scenario.User.MaxTurns)
}

// askUser is the work of an ask tool. It releases the gateway's lock, as a model may play the user.
func (c *call) askUser() (result map[string]any, stayed bool) {
	if simulation := c.tool.Simulation; simulation != nil {
		draft := c.g.world.Draft(c.env())
		draft.Define(simulation.Locals)
		if reject, err := draft.Reject(simulation.Rejects); reject != nil || err != nil {
			return nil, true // the question reaches nobody, and the simulation says why
		}
	}
	c.g.mu.Unlock()
	defer c.g.mu.Lock()
	c.g.User.Hear(questionIn(c.Args), c.Number)
	reply := c.g.User.Next(c.ctx, c.Number)
	return map[string]any{"reply": reply}, reply != nil || c.ctx.Err() == nil
}

func questionIn(args map[string]any) string {
	for _, value := range args {
		if text, ok := value.(string); ok && len(args) == 1 {
			return text
		}
	}
	return condition.Show(args)
}

// ruleOnConsent wants a yes that came before the call, and still stands.
func (c *call) ruleOnConsent() record.Ruled {
	if c.consented && c.g.User.Confirms() {
		return record.Confirmed
	}
	return record.Unconfirmed
}

// unconfirmedUnder names a policy that wanted the user's yes and did not have it, or returns "".
func (c *call) unconfirmedUnder() string {
	if i := slices.IndexFunc(c.Rulings, func(r record.Ruling) bool { return r.Result == record.Unconfirmed }); i >= 0 {
		return c.Rulings[i].Policy
	}
	return ""
}

func (c *call) refuseUnconfirmed() record.Answer {
	return c.refuse(record.ByConsent, http.StatusForbidden, "confirmation_required", "The policy %s needs the user's yes first. Ask the user to confirm.", c.unconfirmedUnder())
}

// recent describes the calls and words before this call, for an approver.
func (c *call) recent() []string {
	const mostCalls, mostLines = 3, 5
	type line struct {
		place int // twice the number of a call, or one more for the words after it
		text  string
	}
	var lines []line
	for _, earlier := range c.g.calls[max(0, c.Number-1-mostCalls) : c.Number-1] {
		answer := "no answer"
		if earlier.Status != 0 {
			answer = strings.TrimSpace(fmt.Sprint(earlier.Status, " ", earlier.Code))
		}
		args := excerpt(condition.Show(c.g.Redactor.Value(earlier.Args)))
		lines = append(lines, line{2 * earlier.Number, fmt.Sprintf("%s %s → %s", earlier.Tool, args, answer)})
	}
	if transcript := c.g.User.Transcript(); c.g.User.Turns() > 1 {
		for _, m := range transcript[max(0, len(transcript)-mostLines):] {
			lines = append(lines, line{2*m.CallsBefore + 1, fmt.Sprintf("%s said %s", m.Role, c.quote(m.Text))})
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(a.place, b.place) })
	var texts []string
	for _, l := range lines[max(0, len(lines)-mostLines):] {
		texts = append(texts, l.text)
	}
	return texts
}

// userSaid returns the user's latest words for an approver, if the trial is a conversation.
func (c *call) userSaid() string {
	latest := record.Latest(c.g.User.Transcript(), record.FromUser)
	if latest.Text == "" || c.g.User.Turns() == 1 && !c.g.Suite.Converses(c.caller.agent, &c.g.Scenario.User) {
		return ""
	}
	return c.quote(latest.Text)
}

func (c *call) quote(words string) string { return condition.Show(excerpt(c.g.Redactor.String(words))) }
