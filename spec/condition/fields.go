package condition

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// FieldsOf returns the fields that the expression reads as name.field.
// Whole says that it also uses the value in another way, and so may read any.
func (p *Program) FieldsOf(name string) (fields []string, whole bool) {
	if !p.Uses(name) {
		return nil, p.Uses("$env")
	}
	otherUses := 0
	ast.Find(p.compiled().root, func(node ast.Node) bool {
		if identifier, ok := node.(*ast.IdentifierNode); ok && identifier.Value == name {
			otherUses++
		} else if of, field, ok := fieldPath(node); ok && of == name {
			otherUses--
			fields = append(fields, field)
		}
		return false
	})
	slices.Sort(fields)
	return slices.Compact(fields), otherUses > 0 || p.Uses("$env")
}
