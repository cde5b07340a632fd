package condition

import (
	"reflect"
	"slices"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// A lookup is a comparison of row.field with a key that is the same for every row.
type lookup struct {
	row, field string
	key        *vm.Program
}

// Lookup reports whether the condition begins by requiring that row.field == key, where
// the key is a string or a number. It is then false, without error, for any other row.
func (p *Program) Lookup(row string, env Env) (field string, key any, ok bool) {
	for _, l := range p.compiled().lookups() {
		if l.row != row {
			continue
		}
		switch key, _ := run(l.key, env); key := key.(type) {
		case string, float64:
			return l.field, key, true
		case int:
			return l.field, float64(key), true
		}
	}
	return "", nil, false
}

func lazyLookups(text string) func() []lookup {
	return sync.OnceValue(func() (found []lookup) {
		tree, err := parser.Parse(text)
		if err != nil {
			return nil
		}
		first, _ := tree.Node.(*ast.BinaryNode)
		for first != nil && (first.Operator == "&&" || first.Operator == "and") {
			first, _ = first.Left.(*ast.BinaryNode)
		}
		if first == nil || first.Operator != "==" {
			return nil
		}
		for _, sides := range [][2]ast.Node{{first.Left, first.Right}, {first.Right, first.Left}} {
			row, field, ok := fieldPath(sides[0])
			key := sides[1]
			if !ok || uses(key, row) || uses(key, NewID) || uses(key, "$env") || !printsTrue(key) {
				continue
			}
			if program, _, err := compile(key.String()); err == nil {
				found = append(found, lookup{row, field, program})
			}
		}
		return found
	})
}

// printsTrue reports whether a node's text means the node. Expr leaves out some brackets, as those of (a + b)[:2].
func printsTrue(node ast.Node) bool {
	shape := func(root ast.Node) (kinds []reflect.Type) {
		ast.Find(root, func(n ast.Node) bool {
			kinds = append(kinds, reflect.TypeOf(n))
			return false
		})
		return kinds
	}
	tree, err := parser.Parse(node.String())
	return err == nil && slices.Equal(shape(tree.Node), shape(node))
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
