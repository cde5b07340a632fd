package bounds

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/preflight/preflight/spec/internal/numbers"
)

// checkOperands makes an operator on numbers refuse an endless one, which it would otherwise take even from a text.
func checkOperands(node hclsyntax.Node) {
	switch n := node.(type) {
	case *hclsyntax.BinaryOpExpr:
		if n.Op.Impl.Params()[0].Type == cty.Number {
			n.LHS, n.RHS = asOperand(n.LHS), asOperand(n.RHS)
		}
	case *hclsyntax.UnaryOpExpr:
		if n.Op == hclsyntax.OpNegate {
			n.Val = asOperand(n.Val)
		}
	}
}

type operand struct{ *hclsyntax.ParenthesesExpr }

func asOperand(inner hclsyntax.Expression) operand {
	return operand{&hclsyntax.ParenthesesExpr{Expression: inner, SrcRange: inner.Range()}}
}

func (e operand) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := e.Expression.Value(ctx)
	if err := numbers.CheckSize(value); err != nil {
		return cty.DynamicVal, append(diags, &hcl.Diagnostic{Severity: hcl.DiagError, Summary: err.Error(), Subject: &e.SrcRange})
	}
	return value, diags
}
