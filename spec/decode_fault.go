package spec

import (
	"fmt"
	"strings"

	"github.com/preflight/preflight/spec/condition"
)

// MaxFaultCount bounds the counts in a fault block.
const MaxFaultCount = maxCalls

func decodeFault(b *block) *Fault {
	b.require("tool")
	f := &Fault{
		Kind:        FaultKind(b.label),
		Call:        b.count("call", 1, 1, maxCalls),
		Delay:       b.duration("delay", 0, 0),
		AfterCommit: b.flag("after_commit", false),
		Wire:        b.flag("wire", false),
		Source:      b.source(),
	}
	if _, ok := b.value("tool"); ok {
		f.Tools = b.matchTools("tool", b.text("tool"))
	}
	f.When = b.condition("when", b.faultScope(f))
	decodeFaultKind(b, OnTool, f)
	return f
}

// faultScope covers the tools of every cell, because an expression is checked once for all of them.
func (b *block) faultScope(f *Fault) scope {
	l, at := b.loader, b.syntax.TypeRange // the scope outlives the block, and must not hold its tree
	if key := (placedText{at, b.text("tool")}); !l.faultGlobs[key] {
		l.faultGlobs[key], l.faultTools[at] = true, append(l.faultTools[at], f.Tools...)
	}
	return func() condition.Fields { return l.callScope(l.faultTools[at]...)() }
}

// decodeFaultKind reads times, and then the settings of the fault's kind.
func decodeFaultKind(b *block, on FaultTarget, f *Fault) {
	syntax := on.syntax(b.label)
	f.Times = 1
	if syntax.Lasting {
		f.Times = Always
	}
	switch word := b.text("times"); {
	case word == "always":
		f.Times = Always
	case strings.Trim(word, "-.0123456789") == "":
		f.Times = b.count("times", f.Times, 1, maxCalls)
	default:
		b.fail(b.place("times"), fmt.Sprintf("times cannot be %q", word), `Use a whole number, or "always".`)
	}
	if !b.known(b.syntax.LabelRanges[0], string(on), b.label, faultKinds[on]) {
		b.anyAttrs = true // which belong here is unknown
	} else if syntax.Settings != nil {
		syntax.Settings(FaultBlock{b, f}, f)
	}
}

func decodeAnswer(b *block) *Fault {
	b.knownTool(b.syntax.LabelRanges[0], b.label)
	if tool := b.suite.Tool(b.label); tool != nil && (tool.Signal != "" || tool.Live()) {
		b.fail(b.syntax.DefRange(), fmt.Sprintf("%q cannot be given an answer", b.label), "It is a signal, or a write to a real system. Remove this block.")
	}
	return &Fault{Tools: []string{b.label}, Call: b.count("call", 1, 1, maxCalls), Times: 1, Recorded: true, Answer: b.data("result"), Source: b.source()}
}

func decodeChange(b *block) *Change {
	change := &Change{
		Name:           b.label,
		After:          b.oneTool("after"),
		Call:           b.count("call", 1, 1, maxCalls),
		DuringApproval: b.text("during_approval"),
		Notice:         b.text("notice"),
		Revoke:         b.matchTools("revoke", b.texts("revoke")...),
		Source:         b.source(),
	}
	// Its steps see the call that set it off.
	triggers := []string{change.After}
	if change.DuringApproval != "" && b.approvalPolicy("during_approval", change.DuringApproval) {
		if policy := b.policies[change.DuringApproval]; policy != nil && policy.AskWith != "" {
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
