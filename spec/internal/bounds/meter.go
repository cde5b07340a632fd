package bounds

import (
	"bytes"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/preflight/preflight/spec/internal/numbers"
)

const (
	// maxItems is the most strings, numbers, lists and objects that one value may be made of.
	maxItems = 2_000_000
	// MaxText is the most bytes that the strings of one value may add up to.
	MaxText = 64 << 20

	maxSteps      = 1_000_000  // of the for expressions in one attribute
	maxSuiteItems = 20_000_000 // values and steps, over all attributes and matrix cells

)

// A Meter evaluates the expressions of one suite, and stops those that grow past the limits.
type Meter struct {
	steps, total int
	made         size // by the for expressions of the attribute in hand
	refusal      *hcl.Diagnostic
}

// Value evaluates an attribute that [Meter.Watch] has seen.
func (m *Meter) Value(expression hcl.Expression, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if m.Spent() {
		return cty.DynamicVal, hcl.Diagnostics{m.refusal} // again, as whoever was told first may have only been trying a value
	}
	m.steps, m.made, m.refusal = 0, size{}, nil
	value, diags := expression.Value(ctx)
	var s size
	m.measure(&s, value, expression)
	m.total += s.items + m.steps
	if m.Spent() {
		m.refuse(expression, fmt.Sprintf("the suite's values add up to more than %d items", maxSuiteItems),
			"Each cell of a matrix has its own. Move shared tables to the suite's state block, or split the suite.")
	}
	// The refusal is kept apart from diags, which try and can would swallow.
	if m.refusal != nil {
		return cty.DynamicVal, hcl.Diagnostics{m.refusal}
	}
	return value, diags
}

// Spent reports whether the suite as a whole is past its limit, so that nothing more will be evaluated.
func (m *Meter) Spent() bool { return m.total > maxSuiteItems }

func (m *Meter) refuse(at hcl.Expression, summary, detail string) {
	if m.refusal == nil {
		m.refusal = &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: at.Range().Ptr()}
	}
}

func (m *Meter) measure(s *size, value cty.Value, at hcl.Expression) {
	if m.refusal != nil {
		return
	}
	if excess := s.add(value, 0); excess != "" {
		m.refuse(at, "this value "+excess, "Make it smaller. Look for a value that is repeated inside another, over and over.")
	}
}

type size struct{ items, text int }

// add stops at the first limit passed, because a value that shares its parts can be far larger than memory.
func (s *size) add(value cty.Value, depth int) (excess string) {
	switch s.items++; {
	case s.items > maxItems:
		return fmt.Sprintf("has more than %d items", maxItems)
	case depth > maxDepth:
		return fmt.Sprintf("is nested more than %d deep", maxDepth)
	case value == cty.NilVal || !value.IsKnown() || value.IsNull():
	case value.Type() == cty.String:
		s.text += len(value.AsString())
		if s.text > MaxText {
			return fmt.Sprintf("has more than %d MiB of text", MaxText>>20)
		}
	case value.Type() == cty.Number:
		if !numbers.Ordinary(value.AsBigFloat()) {
			return "has a number that is too large or too small for JSON"
		}
	case value.CanIterateElements():
		for _, item := range value.Elements() {
			excess = s.add(item, depth+1)
			if excess != "" {
				break
			}
		}
	}
	return excess
}

// Watch readies what is under a node for evaluation, given the text of its files. It puts the meter
// into for expressions, gives long numbers all their digits, refuses endless ones, and reports repeated keys.
func (m *Meter) Watch(root hclsyntax.Node, sources map[string][]byte) hcl.Diagnostics {
	return hclsyntax.Walk(root, &watcher{meter: m, sources: sources})
}

type watcher struct {
	meter   *Meter
	sources map[string][]byte
	loops   []*collection // those being walked, outermost first
}

func (w *watcher) Enter(node hclsyntax.Node) hcl.Diagnostics {
	switch n := node.(type) {
	case *hclsyntax.LiteralValueExpr:
		if n.Val.Type() == cty.Number {
			return reread(n, n.SrcRange.SliceBytes(w.sources[n.SrcRange.Filename]))
		}
	case *hclsyntax.ForExpr:
		loop := &collection{metered: w.wrap(n.CollExpr)}
		for _, outer := range w.loops {
			if !outer.SrcRange.ContainsOffset(n.SrcRange.Start.Byte) {
				loop.outer = outer
			}
		}
		w.loops = append(w.loops, loop)
	}
	return nil
}

func reread(n *hclsyntax.LiteralValueExpr, text []byte) hcl.Diagnostics {
	if len(text) <= numbers.SafeDigits && !bytes.ContainsAny(text, "eE") {
		return nil
	}
	var err error
	if n.Val, err = numbers.Parse(string(text)); err != nil {
		n.Val = cty.DynamicVal
		return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: err.Error(), Detail: "Put it in quotes.", Subject: &n.SrcRange}}
	}
	return nil
}

func (w *watcher) Exit(node hclsyntax.Node) hcl.Diagnostics {
	if n, ok := node.(*hclsyntax.ForExpr); ok {
		last := len(w.loops) - 1
		n.CollExpr, n.ValExpr, w.loops = w.loops[last], w.wrap(n.ValExpr), w.loops[:last]
		if n.KeyExpr != nil {
			n.KeyExpr = w.wrap(n.KeyExpr)
		}
	}
	checkOperands(node)
	if object, ok := node.(*hclsyntax.ObjectConsExpr); ok {
		return checkKeys(object)
	}
	return nil
}

// A metered expression passes for one in parentheses, so that HCL still finds the variables in it.
type metered struct {
	*hclsyntax.ParenthesesExpr
	meter *Meter
}

func (w *watcher) wrap(inner hclsyntax.Expression) metered {
	return metered{&hclsyntax.ParenthesesExpr{Expression: inner, SrcRange: inner.Range()}, w.meter}
}

func (e metered) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return e.value(ctx, &e.meter.made)
}

func (e metered) value(ctx *hcl.EvalContext, into *size) (cty.Value, hcl.Diagnostics) {
	if e.meter.refusal == nil {
		value, diags := e.Expression.Value(ctx)
		if e.meter.measure(into, value, e); e.meter.refusal == nil {
			return value, diags
		}
	}
	return cty.DynamicVal, nil
}

// A collection is what a for expression goes through.
type collection struct {
	metered
	outer *collection
	// foreseen is the steps that this loop would take in all, if every round of the outer ones were like this one.
	foreseen int
}

func (c *collection) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := c.value(ctx, &size{})
	if !value.IsKnown() || value.IsNull() || !value.CanIterateElements() {
		return value, diags
	}
	c.foreseen = value.LengthInt()
	c.meter.steps += c.foreseen
	if c.outer != nil {
		c.foreseen *= c.outer.foreseen
	}
	// Rounds differ, so only a forecast far past the limit is believed.
	if c.meter.steps > maxSteps || c.foreseen > 100*maxSteps {
		c.meter.refuse(c, fmt.Sprintf("these for expressions take more than %d steps", maxSteps), "Go through fewer values, or nest fewer loops.")
		return cty.DynamicVal, nil
	}
	return value, diags
}
