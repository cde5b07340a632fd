package spec

import (
	"fmt"
	"slices"
	"time"

	"github.com/preflight/preflight/spec/condition"
)

// The kinds of fault and the built-in checks are defined in the engine, beside their behaviour, and
// registered from its init functions. A program that loads suites must therefore import the engine.
var (
	faultSyntax   = map[FaultTarget][]FaultSyntax{}
	faultKinds    = map[FaultTarget][]string{}
	builtInChecks []string
	unwaivable    = map[string]string{}
)

// RegisterCheck lets suites waive a built-in check, unless whyNot gives a reason against it.
func RegisterCheck(name, whyNot string) {
	builtInChecks, unwaivable[name] = append(builtInChecks, name), whyNot
}

// RegisterFault lets suites aim a kind of fault at a target.
func RegisterFault(on FaultTarget, syntax FaultSyntax) {
	faultSyntax[on], faultKinds[on] = append(faultSyntax[on], syntax), append(faultKinds[on], string(syntax.Kind))
}

// A FaultTarget is what a fault hits. Its text is what messages call such a fault.
type FaultTarget string

// The targets of faults.
const (
	OnTool  FaultTarget = "fault"
	OnModel FaultTarget = "model fault"
	OnEvent FaultTarget = "event fault"
)

// FaultSyntax is what loading needs to know of a kind of fault.
type FaultSyntax struct {
	Kind       FaultKind
	Settings   FaultSettings // may be nil
	Lasting    bool          // times defaults to "always"
	KillsAgent bool
	LosesReply func(*Fault) bool // nil for never
}

func (on FaultTarget) has(kind string) bool { return slices.Contains(faultKinds[on], kind) }

// syntax is zero for an unknown kind.
func (on FaultTarget) syntax(kind string) FaultSyntax {
	if i := slices.Index(faultKinds[on], kind); i >= 0 {
		return faultSyntax[on][i]
	}
	return FaultSyntax{}
}

// FaultSettings reads and validates a kind's own attributes. Any that it does not ask for is an error in the suite.
type FaultSettings func(FaultBlock, *Fault)

// A FaultBlock is a fault block that is being decoded. Its methods report bad values at their place.
type FaultBlock struct {
	b     *block
	fault *Fault
}

// Require makes an attribute mandatory.
func (f FaultBlock) Require(name string) { f.b.require(name) }

// Text reads a string.
func (f FaultBlock) Text(name string) string { return f.b.text(name) }

// Texts reads a list of strings.
func (f FaultBlock) Texts(name string) []string { return f.b.texts(name) }

// Flag reads a boolean that is false by default.
func (f FaultBlock) Flag(name string) bool { return f.b.flag(name, false) }

// Count reads a whole number.
func (f FaultBlock) Count(name string, otherwise, least, most int) int {
	return f.b.count(name, otherwise, least, most)
}

// Duration reads a length of time.
func (f FaultBlock) Duration(name string, otherwise, least time.Duration) time.Duration {
	return f.b.duration(name, otherwise, least)
}

// ToolName reads the name of one of the suite's tools.
func (f FaultBlock) ToolName(name string) string { return f.b.oneTool(name) }

// Expr reads an expression over the call that is hit.
func (f FaultBlock) Expr(name string) *Expr {
	return f.b.expr(name, f.b.faultScope(f.fault).with(condition.Fields{condition.NewID: nil}), condition.WantAny, "")
}

// Fail reports a problem with an attribute.
func (f FaultBlock) Fail(name, problem, fix string) { f.b.fail(f.b.place(name), problem, "%s", fix) }

// DeclareCode lets conditions name an error code that the fault answers with.
func (f FaultBlock) DeclareCode(code string) {
	if !slices.Contains(builtInCodes, code) {
		f.b.codes[code] = true
	}
}

// RequireOfTools reports each of the fault's tools that does not fit. Otherwise completes "The tool".
func (f FaultBlock) RequireOfTools(fits func(*Tool) bool, otherwise string) {
	for _, name := range f.fault.Tools {
		if tool := f.b.suite.Tool(name); tool != nil && !fits(tool) {
			f.Fail("tool", fmt.Sprintf("%s cannot hit %q", f.fault.Kind, name), "The tool "+otherwise+".")
		}
	}
}
