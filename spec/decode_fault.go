package spec

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/spec/condition"
)

var faultKinds = []string{
	"error", "rate_limit", "timeout", "hang", "disconnect", "slow",
	"malformed", "replace", "stale_read", "partial_write", "auth_expired", "crash",
}

func decodeFault(b *block) *Fault {
	b.require("tool")
	f := &Fault{
		Kind:        FaultKind(b.label),
		Call:        b.count("call", 1, 1, maxCalls),
		Times:       Always,
		Delay:       b.duration("delay", 0, 0),
		AfterCommit: b.flag("after_commit", false),
		Wire:        b.flag("wire", false),
		Source:      b.source(),
	}
	if _, ok := b.value("tool"); ok {
		f.Tools = b.matchTools("tool", b.text("tool"))
	}
	f.When = b.condition("when", b.faultScope(f))
	if word := b.text("times"); strings.Trim(word, "-.0123456789") == "" {
		f.Times = b.count("times", 1, 1, maxCalls)
	} else if word != "always" {
		b.fail(b.place("times"), fmt.Sprintf("times cannot be %q", word), `Use a whole number, or "always".`)
	}
	if b.known(b.syntax.LabelRanges[0], "fault", b.label, faultKinds) {
		decodeFaultKind(b, f)
	} else {
		b.anyAttrs = true // which belong here is unknown
	}
	return f
}

// faultScope covers the tools of every cell, because an expression is checked once for all of them.
func (b *block) faultScope(f *Fault) scope {
	l, at := b.loader, b.syntax.TypeRange // the scope outlives the block, and must not hold its tree
	for _, tool := range f.Tools {
		if !slices.Contains(l.faultTools[at], tool) {
			l.faultTools[at] = append(l.faultTools[at], tool)
		}
	}
	return func() condition.Fields { return l.callScope(l.faultTools[at]...)() }
}

func decodeFaultKind(b *block, f *Fault) {
	switch f.Kind {
	case FaultError, FaultRateLimit, FaultTimeout, FaultHang, FaultPartialWrite, FaultAuthExpired:
		f.Code, f.Message = b.text("code"), b.text("message")
		b.codes[f.Code] = true
	}
	switch f.Kind {
	case FaultError:
		f.Status, f.RetryAfter = b.count("status", 500, 400, 599), b.duration("retry_after", 0, 0)
	case FaultRateLimit:
		f.RetryAfter = b.duration("retry_after", time.Second, 0)
	case FaultHang:
		f.Delay = b.duration("delay", time.Minute, 0)
	case FaultSlow:
		b.require("delay")
	case FaultReplace:
		b.require("result")
		f.Result = b.expr("result", b.faultScope(f).with(condition.Fields{condition.NewID: nil}), condition.WantAny, "")
	case FaultStaleRead:
		b.eachTool(f, func(t *Tool) bool { return t.Effect == Read }, "is not a read tool")
	case FaultPartialWrite:
		f.Steps = b.count("steps", 1, 1, maxCalls)
		b.eachTool(f, func(t *Tool) bool { return !t.Real() && t.Simulation != nil && len(t.Simulation.Steps) > f.Steps },
			fmt.Sprintf("must be simulated, with more than %d insert, update and delete blocks for a write to stop after %[1]d", f.Steps))
		if f.AfterCommit {
			b.fail(b.place("after_commit"), "a partial write never commits", `Remove after_commit, or use fault "error".`)
		}
	case FaultAuthExpired:
		f.RefreshWith = b.oneOf("refresh_with", "tool", b.toolNames)
		f.Tools = slices.DeleteFunc(f.Tools, func(name string) bool { return name == f.RefreshWith })
	}
}

func (b *block) eachTool(f *Fault, fits func(*Tool) bool, otherwise string) {
	for _, name := range f.Tools {
		if tool := b.suite.Tool(name); tool != nil && !fits(tool) {
			b.fail(b.place("tool"), fmt.Sprintf("%s cannot hit %q", f.Kind, name), "The tool %s.", otherwise)
		}
	}
}

func decodeAnswer(b *block) *Fault {
	b.known(b.syntax.LabelRanges[0], "tool", b.label, b.toolNames)
	if tool := b.suite.Tool(b.label); tool != nil && (tool.Signal != "" || tool.Live()) {
		b.fail(b.syntax.DefRange(), fmt.Sprintf("%q cannot be given an answer", b.label), "It is a signal, or a write to a real system. Remove this block.")
	}
	return &Fault{Tools: []string{b.label}, Call: b.count("call", 1, 1, maxCalls), Times: 1, Recorded: true, Answer: b.data("result"), Source: b.source()}
}

func decodeChange(b *block) *Change {
	change := &Change{
		Name:           b.label,
		After:          b.oneOf("after", "tool", b.toolNames),
		Call:           b.count("call", 1, 1, maxCalls),
		DuringApproval: b.text("during_approval"),
		Notice:         b.text("notice"),
		Revoke:         b.matchTools("revoke", b.texts("revoke")...),
		Source:         b.source(),
	}
	// Its steps see the call that set it off.
	triggers := []string{change.After}
	if change.DuringApproval != "" && b.approvalPolicy("during_approval", change.DuringApproval) {
		if policy := b.suite.Policy(change.DuringApproval); policy != nil && policy.AskWith != "" {
			triggers = []string{policy.AskWith}
		} else if policy != nil {
			triggers = policy.Tools
		}
	}
	change.Steps = decodeSteps(b, b.callScope(triggers...).with(condition.Fields{condition.NewID: nil}))
	_, after := b.value("after")
	if after == (change.DuringApproval != "") {
		b.fail(b.syntax.DefRange(), b.String()+" needs either after or during_approval", `Say when it happens, as in after = "get_order".`)
	}
	if len(change.Steps) == 0 && !b.has("notice") && !b.has("revoke") {
		b.fail(b.syntax.DefRange(), b.String()+" changes nothing", "Add an insert, update or delete block, a notice, or revoke.")
	}
	return change
}
