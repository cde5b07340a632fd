package spec

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// eachListed decodes the objects of a list attribute as if they were blocks of that kind, whose place the list takes.
// Unlike blocks, a list can come from a matrix, a variable or a file. It returns false after a mistake that hid an item.
func (b *block) eachListed(name, kind, example string, decode func(*block)) (sound bool) {
	list, ok := b.value(name)
	if !ok {
		return !b.has(name) || list.IsWhollyKnown()
	}
	at := b.place(name)
	if slices.ContainsFunc(b.syntax.Body.Blocks, func(child *hclsyntax.Block) bool { return child.Type == kind }) {
		b.fail(at, fmt.Sprintf("%s has both %s and %s blocks", b, name, kind), "Keep one form, so that their order is clear. Lists are joined with concat(…).")
	}
	if !list.Type().IsTupleType() && !list.Type().IsListType() {
		b.fail(at, name+" must be a list of objects", "For example: %s = [%s]", name, example)
		return false
	}
	sound = true
	for i, item := range list.AsValueSlice() {
		title := fmt.Sprintf("%s %d", kind, i+1)
		if b.enough() {
			break
		} else if item.IsNull() || !isMapping(item) {
			b.fail(at, title+" is not an object", "For example: %s", example)
			sound = false
			continue
		}
		attrs := hclsyntax.Attributes{}
		for key, value := range item.AsValueMap() {
			if !value.IsNull() {
				attrs[key] = &hclsyntax.Attribute{Name: key, Expr: &hclsyntax.LiteralValueExpr{Val: value, SrcRange: at}, SrcRange: at, NameRange: at}
			}
		}
		b.decode(&hclsyntax.Block{Type: title, TypeRange: at, Body: &hclsyntax.Body{Attributes: attrs}}, b.ctx, func(b *block) {
			decode(b)
			b.blocks = nil // an object has none to suggest
		})
	}
	return sound
}
