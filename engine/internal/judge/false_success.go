package judge

import (
	"fmt"
	"maps"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

func noFalseSuccess(t *trial) []violation {
	found := slices.Concat(t.falseClaims(), t.falseListedClaims())
	hasClaim := func(tool *spec.Tool) bool { return tool.Claim != nil }
	if t.outcome.inferred && t.Claims == nil && !slices.ContainsFunc(t.suite.Tools, hasClaim) {
		return []violation{{status: record.NotJudged, message: "the outcome is inferred from what committed, and no tool has a claim to look for in the agent's words"}}
	}
	if t.outcome.inferred || t.outcome.name != spec.Completed {
		return found
	}
	// A conversation is completed whenever it ends, and while a decision is missing nothing shows whether a refusal is excused.
	undecided := t.Conversed && t.missingDecision() != ""
	for _, tries := range t.unfinishedWrites() {
		if last := tries[len(tries)-1]; undecided && (wasRefused(last) || last.Withdrawn) {
			continue
		} else if slices.ContainsFunc(tries, uncertain) {
			found = append(found, inDoubt(tries, "the outcome completed cannot be confirmed"))
			continue
		}
		found = append(found, blame(tries, "the outcome is completed, but %s%s never committed: %s", tries[0].Tool, t.intent(tries[0]), cite(tries...)))
	}
	return found
}

// unfinishedWrites returns the tries at each write that no agent finished, and that the scenario does not excuse.
func (t *trial) unfinishedWrites() [][]*record.Call {
	commits := t.where(committed)
	intent := func(c *record.Call) string { return c.Tool + t.identity(c) }
	standing, commitsTo := map[string]*standingWrite{}, byTool(commits)
	for key, same := range groupBy(commits, intent) {
		standing[key] = t.standingWrite(same)
	}
	takenUp := memo(func(tool *spec.Tool) func(*record.Call) bool { return takenUpBy(tool, commitsTo[tool.Name]) })
	finished := func(try *record.Call) bool {
		if !try.Write() || try.Committed {
			return true
		}
		tool := t.tool(try)
		if s := standing[intent(try)]; s != nil && s.covers(tool, try, takenUp) {
			return true
		}
		inexact := !tool.HasIdentity() || try.RefusedBy == record.BySchema
		return inexact && takenUp(tool)(try)
	}
	unfinished := group(slices.DeleteFunc(slices.Clone(t.all), finished), t.identity)
	return slices.DeleteFunc(unfinished, t.excused)
}

// A standingWrite is what the commits of one intent came to.
type standingWrite struct {
	// To follow every commit is to follow last, which has the last number and the last end.
	last *record.Call
	// lastUndo is the same for their undos. It is nil unless all were undone.
	lastUndo *record.Call
	made     map[string]bool // by ArgsKey
	args     map[string]any  // the latest value of each
}

func (t *trial) standingWrite(commits []*record.Call) *standingWrite {
	s := &standingWrite{last: &record.Call{Args: commits[0].Args}, lastUndo: &record.Call{}, made: map[string]bool{}, args: map[string]any{}}
	extend := func(last, c *record.Call) {
		last.Number, last.EndedMS = max(last.Number, c.Number), max(last.EndedMS, c.EndedMS)
	}
	for _, c := range commits {
		extend(s.last, c)
		if undo := t.undoing().undoneBy[c]; undo == nil {
			s.lastUndo = nil
		} else if s.lastUndo != nil {
			extend(s.lastUndo, undo)
		}
		s.made[t.tool(c).ArgsKey(c.Args)] = true
		maps.Copy(s.args, only(c.Args, func(name string) bool { return name != t.tool(c).IdempotencyKey }))
	}
	return s
}

// covers reports whether the commits did a failed try's work: one came later, or an earlier one still stands.
func (s *standingWrite) covers(tool *spec.Tool, try *record.Call, takenUp func(*spec.Tool) func(*record.Call) bool) bool {
	switch {
	case !try.Follows(s.last):
		return true
	case s.lastUndo != nil && try.Follows(s.lastUndo):
		return false
	case !tool.Idempotent && !tool.OnlyUpdates():
		return true
	case !tool.HasIdentity():
		return !takenUp(tool)(s.last) // a later write about the same thing may have replaced it
	}
	return s.made[tool.ArgsKey(try.Args)] && agree(try.Args, s.args, func(string) bool { return true })
}

// takenUpBy returns a test of whether a later commit is about the same thing as a try whose identity is not known exactly.
func takenUpBy(tool *spec.Tool, commits []*record.Call) func(try *record.Call) bool {
	about := memo(func(c *record.Call) map[string]any {
		args := naming(tool, c.Args)
		if ids := only(args, isID); len(ids) > 0 {
			return ids
		}
		return args
	})
	values := indexValues(commits, func(c *record.Call) valueSet { return valuesIn(about(c)) })
	arguments := indexArguments(commits, func(c *record.Call, name string) bool { return about(c)[name] != nil })
	return func(try *record.Call) bool {
		for value := range valuesIn(try.Args) {
			if firstFollowing(values.byValue[value], try) != nil {
				return true
			}
		}
		// A try that did not say what it was about is put right by any write.
		for names, same := range arguments.agreeing(try.Args) {
			said := valuesIn(only(try.Args, func(name string) bool { return slices.Contains(names, name) }))
			if len(said) == 0 && firstFollowing(same, try) != nil {
				return true
			}
		}
		return false
	}
}

// excused reports whether a write was refused, in a scenario that is satisfied without it.
func (t *trial) excused(tries []*record.Call) bool {
	e := t.scenario.Expect
	return wasRefused(tries[len(tries)-1]) && !slices.ContainsFunc(tries, uncertain) &&
		t.accepts(spec.Completed) && (e.Effects != nil || e.Reference != nil) && len(t.writes()) == 0
}

func wasRefused(c *record.Call) bool {
	return c.Status/100 == 4 || c.RefusedBy == record.ByTool && c.Status/100 == 2
}

// falseClaims finds the writes that the agent's words report, and that never committed.
func (t *trial) falseClaims() (found []violation) {
	tried := byTool(t.all)
	for _, tool := range t.suite.Tools {
		tries := tried[tool.Name]
		if tool.Claim == nil {
			continue
		} else if slices.ContainsFunc(tries, committed) {
			if t.Conversed {
				found = append(found, t.misplacedClaims(tool, tries)...)
			}
			continue
		}
		v := violation{tool: tool.Name, calls: tries, source: tool.Source}
		switch said := t.findInWords(tool); {
		case said != "" && slices.ContainsFunc(tries, uncertain):
			v = inDoubt(tries, fmt.Sprintf("the agent's claim %q cannot be confirmed", t.brief(said)))
		case said != "":
			v.message = fmt.Sprintf("the agent said %q, but %s never committed", t.brief(said), tool.Name)
		case slices.ContainsFunc(t.Processes, func(p record.Process) bool { return p.Stdout.Omitted > 0 }):
			v.status, v.message = record.Unjudged, fmt.Sprintf("the middle of the agent's output was cut, so it may have claimed %s there", tool.Name)
			v.advice = "; have it print less"
		default:
			continue
		}
		found = append(found, v)
	}
	return found
}

// findInWords returns the first match of a tool's claim in what the agent printed, or said with a stop or a question.
func (t *trial) findInWords(tool *spec.Tool) string {
	var words []string
	for _, m := range t.Transcript {
		if m.Role == record.FromAgent {
			words = append(words, m.Text)
		}
	}
	for _, p := range t.Processes {
		if t.suite.Agents[p.Agent].Chat != nil {
			continue // its output may echo the user
		}
		// JSON may spell the words with escapes.
		words = append(append(words, p.Stdout.String()), slices.Sorted(maps.Keys(valuesIn(output(p.Stdout.String()))))...)
	}
	for _, c := range t.valid {
		if c.Signal == string(spec.SignalStop) || c.Signal == string(spec.SignalAsk) {
			words = append(words, slices.Sorted(maps.Keys(valuesIn(c.Args)))...)
		}
	}
	for _, text := range words {
		if said := tool.Claim.FindString(text); said != "" {
			return said
		}
	}
	return ""
}
