package condition

import (
	"slices"

	"github.com/expr-lang/expr/ast"
)

// Lookup reports whether the condition begins by requiring that row.field == key, where the key is a string or a number,
// and returns the key as [Key] gives it. The condition is then false for any other row, unless its field is in a [Clash] with the key.
func (p *Program) Lookup(row string, env Env) (field string, key any, ok bool) {
	code := p.compiled()
	first, _ := code.root.(*ast.BinaryNode)
	for first != nil && (first.Operator == "&&" || first.Operator == "and") {
		first, _ = first.Left.(*ast.BinaryNode)
	}
	if first == nil || first.Operator != "==" {
		return "", nil, false
	}
	varies := func(name string) bool { return name == row || name == NewID || name == "$env" }
	for _, sides := range [][2]ast.Node{{first.Left, first.Right}, {first.Right, first.Left}} {
		name, field, ok := fieldPath(sides[0])
		if !ok || name != row {
			continue
		}
		if f := code.fragment(sides[1]); f.program != nil && !slices.ContainsFunc(f.names, varies) {
			key, _ := run(f.program, env)
			if _, text := key.(string); text || isNumber(key) {
				return field, Key(key), true
			}
		}
	}
	return "", nil, false
}

// fieldPath takes apart a node of the form name.field.
func fieldPath(node ast.Node) (name, field string, ok bool) {
	if member, isMember := node.(*ast.MemberNode); isMember {
		of, named := member.Node.(*ast.IdentifierNode)
		if property, literal := member.Property.(*ast.StringNode); named && literal {
			return of.Value, property.Value, true
		}
	}
	return "", "", false
}
