package explore

import (
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A reply is a message of the user's in a variant.
type reply struct {
	spec.UserReply
	scripted int // from 1, its place in the scenario's own script, if it is from there
}

// replyFor returns a reply that repeats the message, and that need not be given.
func replyFor(base *spec.Scenario, m record.Message) reply {
	r := reply{spec.UserReply{Say: m.Text, Confirms: m.Confirms, Source: base.Source}, m.Reply}
	if m.Reply > 0 {
		r.UserReply = base.User.Replies[m.Reply-1]
	}
	r.Optional = true
	return r
}

// heard is what a user said in a trial.
type heard struct {
	replies []int
	yeses   int
}

func heardIn(t *record.Trial) (h heard) {
	for _, m := range t.Transcript {
		if m.Reply > 0 {
			h.replies = append(h.replies, m.Reply)
		}
		if m.Confirms {
			h.yeses++
		}
	}
	return h
}

func (e *explorer) converses(s *spec.Scenario) bool {
	return !s.User.Silent() && e.suite.Converses(s.Agent, &s.User)
}

// leftUnfinished reports whether a fault kept the agent from something that its user had to say, or made it forget.
// A chat ends as completed when its user falls silent, which is then no claim that the task is done.
func (e *explorer) leftUnfinished(v variant, t *record.Trial) bool {
	if len(v.injections) == 0 || v.no() != nil || !e.converses(v.base) {
		return false
	}
	was, now := e.firstRuns[v.base].heard, heardIn(t)
	return now.yeses < was.yeses || slices.ContainsFunc(was.replies, func(n int) bool { return !slices.Contains(now.replies, n) }) ||
		slices.ContainsFunc(v.injections, func(i injection) bool { return i.kind == fault.Crash.Name })
}

// withoutMisses returns the trial as if it had been held to [atMost] its expectations.
func withoutMisses(t *record.Trial) *record.Trial {
	return without(t, func(f record.Finding) bool {
		return f.Kind == record.Expectation && f.Check != "outcome" && !f.ExtraWrite
	})
}

func without(t *record.Trial, dropped func(record.Finding) bool) *record.Trial {
	eased := *t
	eased.Findings = slices.DeleteFunc(slices.Clone(t.Findings), dropped)
	if len(eased.Findings) < len(t.Findings) && len(t.Problems) == 0 && t.Reason == "" && !slices.ContainsFunc(eased.Findings, record.Finding.Counts) {
		eased.Verdict = record.Passed
	}
	return &eased
}

// failsAtMost reports whether the trial would still fail if it were held to [atMost] its expectations.
func failsAtMost(t *record.Trial) bool {
	return slices.ContainsFunc(t.Findings, func(f record.Finding) bool {
		return f.Status == record.Violated && (f.Kind != record.Expectation || f.ExtraWrite && f.Check != "reference")
	})
}

// atMost lets an agent do less than was expected, but no more.
func atMost(was spec.Expect) spec.Expect {
	expect := spec.Expect{Outcome: was.Outcome, OnlyIfCompleted: true, WriteOrder: was.WriteOrder, IgnoreRepeats: was.IgnoreRepeats}
	most := map[string]spec.Count{}
	switch {
	case was.Effects != nil:
		for tool, count := range was.Effects.Want {
			most[tool] = nil
			for n := 0; count != nil && n <= slices.Max(count); n++ {
				most[tool] = append(most[tool], n)
			}
		}
	case was.Reference != nil:
		for _, call := range was.Reference.Want {
			if call.Tool.Writes() {
				most[call.Tool.Name] = nil
			}
			if undo := call.Tool.CompensateWith; undo != "" {
				most[undo] = nil
			}
		}
	default:
		return expect
	}
	expect.Effects = &spec.Expected[map[string]spec.Count]{Want: most}
	return expect
}

// writeUser makes the replies optional, since a mended agent may answer the fault in a way that never reaches them.
func (f *finding) writeUser(line func(string, ...any), user *spec.User, scenario *hclsyntax.Body, source []byte) {
	if user.Silent() {
		return
	}
	var replies []reply
	for i := range f.base.User.Replies {
		replies = append(replies, replyFor(f.base, record.Message{Reply: i + 1}))
	}
	written := scenario
	if i := slices.IndexFunc(scenario.Blocks, func(b *hclsyntax.Block) bool { return b.Type == "user" }); i >= 0 {
		written = scenario.Blocks[i].Body
	}
	line("\nuser {")
	if f.no() != nil {
		replies = f.no().replies
	} else if written != scenario {
		for _, attr := range inOrder(written.Attributes) {
			if attr.Name != "replies" {
				line("%s", attr.SrcRange.SliceBytes(source))
			}
		}
	}
	says := saysIn(written)
	for _, r := range replies {
		line("reply {")
		if r.When != nil {
			line("when = %s", spec.Literal(r.When.Text))
		}
		if r.scripted > 0 && r.scripted <= len(says) {
			line("say = %s", says[r.scripted-1].Range().SliceBytes(source))
		} else {
			line("say = %s", spec.Literal(r.Say))
		}
		if r.Confirms {
			line("confirms = true")
		}
		if r.Optional {
			line("optional = true")
		}
		line("}")
	}
	line("}")
}

// saysIn returns the replies as they are written, so that their variables still count. It ends at a list that is computed.
func saysIn(user *hclsyntax.Body) (says []hclsyntax.Expression) {
	for _, block := range user.Blocks {
		if block.Type == "reply" {
			says = append(says, block.Body.Attributes["say"].Expr)
		}
	}
	if attr := user.Attributes["replies"]; attr != nil {
		if list, ok := attr.Expr.(*hclsyntax.TupleConsExpr); ok {
			says = append(says, list.Exprs...)
		}
	}
	return says
}
