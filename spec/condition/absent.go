package condition

import (
	"fmt"
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/preflight/preflight/spec/internal/suggest"
)

// An origin says where a value came from.
type origin int

const (
	elsewhere origin = iota
	printed          // the agent's text, which is unchecked once it is read as JSON
	fromCalls        // calls or effects, whose results are unchecked
	unchecked        // no schema says what fields it has, so a misspelt one shows only at run time
)

var origins = map[string]origin{
	"output": unchecked, "json": unchecked, "result": unchecked, "calls": fromCalls, "effects": fromCalls,
	"stdout": printed, "stderr": printed, "text": printed,
}

// A fieldFinder finds the reads of fields that must be there.
type fieldFinder struct {
	required map[ast.Node]bool
	guarded  map[ast.Node]bool // by ?. or ??
	tested   map[string]bool   // for nil, anywhere in the expression
}

// requiredFields returns the reads within output, json or a result that do not allow for the field's absence.
func requiredFields(root ast.Node) map[ast.Node]bool {
	if !slices.ContainsFunc(namesIn(root), func(name string) bool { return origins[name] != elsewhere }) {
		return nil
	}
	f := fieldFinder{map[ast.Node]bool{}, map[ast.Node]bool{}, map[string]bool{}}
	ast.Walk(&root, f)
	f.trace(root, origins)
	return f.required
}

// Visit notes what is guarded. It sees a let after the uses of its name.
func (f fieldFinder) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.MemberNode:
		if n.Optional {
			f.guard(n)
			f.guard(n.Node)
		}
	case *ast.VariableDeclaratorNode:
		if f.tested[n.Name] {
			f.guard(n.Value)
		}
	case *ast.BinaryNode:
		list, _ := n.Right.(*ast.ArrayNode)
		equality := n.Operator == "==" || n.Operator == "!="
		switch {
		case n.Operator == "??":
			f.guard(n.Left)
		case equality && isNil(n.Right), n.Operator == "in" && list != nil && slices.ContainsFunc(list.Nodes, isNil):
			f.tested[n.Left.String()] = true
			f.guard(n.Left)
		case equality && isNil(n.Left):
			f.tested[n.Right.String()] = true
			f.guard(n.Right)
		}
	}
}

func isNil(node ast.Node) bool {
	_, ok := node.(*ast.NilNode)
	return ok
}

func (f fieldFinder) guard(node ast.Node) {
	f.guarded[node] = true
	switch n := node.(type) {
	case *ast.IdentifierNode:
		f.tested[n.Value] = true
	case *ast.ChainNode:
		f.guard(n.Node)
	case *ast.ConditionalNode:
		f.guard(n.Exp1)
		f.guard(n.Exp2)
	case *ast.BinaryNode:
		if n.Operator == "??" {
			f.guard(n.Right)
		}
	}
}

// trace returns the origin of a node's value, given those of the names and of the item, which is "#".
func (f fieldFinder) trace(node ast.Node, scope map[string]origin) (from origin) {
	with := func(name string, o origin) map[string]origin {
		inner := maps.Clone(scope)
		inner[name] = o
		return inner
	}
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return scope[n.Value]
	case *ast.PointerNode:
		return scope["#"]
	case *ast.VariableDeclaratorNode:
		return f.trace(n.Expr, with(n.Name, f.trace(n.Value, scope)))
	case *ast.MemberNode:
		return f.read(n, n.Node, n.Property, scope)
	case *ast.ConditionalNode:
		f.trace(n.Cond, scope)
		return max(f.trace(n.Exp1, scope), f.trace(n.Exp2, scope))
	case *ast.BuiltinNode:
		if n.Name == "get" && len(n.Arguments) == 2 {
			return f.read(n, n.Arguments[0], n.Arguments[1], scope)
		}
		for _, argument := range n.Arguments {
			if _, ok := argument.(*ast.PredicateNode); !ok {
				from = max(from, f.trace(argument, scope))
			} else if made := f.trace(argument, with("#", from)); n.Name == "map" || n.Name == "reduce" {
				from = made
			}
		}
		if n.Name == "fromJSON" && from == printed {
			return unchecked
		}
		return from
	}
	for _, child := range childrenOf(node) {
		from = max(from, f.trace(child, scope))
	}
	return from
}

func (f fieldFinder) read(node, of, property ast.Node, scope map[string]origin) origin {
	f.trace(property, scope)
	from := f.trace(of, scope)
	if from == unchecked && !f.guarded[node] && !f.tested[node.String()] {
		f.required[node] = true
	}
	if name, ok := property.(*ast.StringNode); ok && from == fromCalls {
		switch name.Value {
		case "result":
			return unchecked
		case "args":
			return elsewhere
		}
	}
	return from
}

// requireField fails if an object lacks the field, which is read as path.
func requireField(from, key any, path string) error {
	name, isText := key.(string)
	object, isObject := from.(map[string]any)
	if _, found := object[name]; found || !isText || !isObject {
		return nil
	}
	hint := "The object is empty."
	if len(object) > 0 {
		hint = suggest.Hint(name, slices.Collect(maps.Keys(object)))
	}
	return misuse(fmt.Sprintf("%s is absent: there is no field %q. %s If it may be absent, read it with ?., give it a default with ??, or test it for nil", path, name, hint))
}
