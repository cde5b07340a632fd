package bounds

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// checkKeys reports a key that an object has twice, of which HCL would silently keep the last.
// An object with a computed key is checked each time that it is evaluated.
func checkKeys(object *hclsyntax.ObjectConsExpr) (diags hcl.Diagnostics) {
	if len(object.Items) < 2 {
		return nil
	}
	seen, computed := make(keySet, len(object.Items)), false
	for _, item := range object.Items {
		if key, ok := constantKey(item.KeyExpr); ok {
			diags = append(diags, seen.add(key, item.KeyExpr)...)
		} else {
			computed = true
		}
	}
	for i := 0; computed && diags == nil && i < len(object.Items); i++ {
		key := object.Items[i].KeyExpr
		object.Items[i].KeyExpr = checkedKey{&hclsyntax.ParenthesesExpr{Expression: key, SrcRange: key.Range()}, seen, i == 0}
	}
	return diags
}

func constantKey(key hclsyntax.Expression) (cty.Value, bool) {
	written, ok := key.(*hclsyntax.ObjectConsKeyExpr)
	if !ok {
		return cty.NilVal, false
	}
	switch inner := written.Wrapped.(type) {
	case *hclsyntax.ScopeTraversalExpr, *hclsyntax.LiteralValueExpr:
	case *hclsyntax.TemplateExpr:
		ok = inner.IsStringLiteral()
	default:
		ok = false
	}
	if !ok {
		return cty.NilVal, false
	}
	value, diags := key.Value(nil)
	return value, !diags.HasErrors()
}

type keySet map[string]bool

func (seen keySet) add(key cty.Value, at hcl.Expression) hcl.Diagnostics {
	if key.IsNull() || !key.IsKnown() {
		return nil
	}
	text, err := convert.Convert(key, cty.String)
	if err != nil {
		return nil // HCL reports it
	}
	if name := text.AsString(); !seen[name] {
		seen[name] = true
		return nil
	}
	return hcl.Diagnostics{{
		Severity: hcl.DiagError, Summary: fmt.Sprintf("duplicate key %q", text.AsString()), Subject: at.Range().Ptr(),
		Detail: "Only one of its values could count. Remove the other, or use merge(…) to replace it.",
	}}
}

// A checkedKey shares seen with the other keys of its object, which HCL evaluates in order.
type checkedKey struct {
	*hclsyntax.ParenthesesExpr
	seen  keySet
	first bool
}

func (k checkedKey) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if k.first {
		clear(k.seen)
	}
	key, diags := k.Expression.Value(ctx)
	return key, append(diags, k.seen.add(key, k)...)
}
