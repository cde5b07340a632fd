package condition

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// A Value is one part of an expression and what it came to, as JSON text.
type Value struct {
	Expr  string `json:"expr"`
	Value string `json:"value"`
}

// shown is how much of a list or an object is written out, so that explaining costs the same however large a table grows.
const shown = 1 << 10

// Explain evaluates the field paths and calls of the expression one by one.
// Long values are cut, so redact comes first and is given each string whole.
func (p *Program) Explain(env Env, redact func(string) string) []Value {
	const longest = 300
	var values []Value
	for _, part := range p.compiled().parts() {
		// A part behind a short circuit may fail alone.
		if value, err := run(part.program, env); err == nil {
			text := redact(show(value, shown))
			if len(text) > longest {
				text = strings.ToValidUTF8(text[:longest], "") + "…"
			}
			values = append(values, Value{part.text, text})
		} else if errors.Is(err, errTooLong) {
			break
		}
	}
	return values
}

// absent names the first field that has no value, which is the usual reason for an error.
func (p *Program) absent(env Env) string {
	for _, part := range p.compiled().parts() {
		if value, err := run(part.program, env); err == nil && value == nil && part.path {
			return fmt.Sprintf("; %s has no value, so give it a default, as in (%[1]s ?? 0)", part.text)
		} else if errors.Is(err, errTooLong) {
			break
		}
	}
	return ""
}

type part struct {
	text    string
	path    bool
	program *vm.Program
}

func lazyParts(text string) func() []part {
	return sync.OnceValue(func() []part {
		tree, err := parser.Parse(text)
		if err != nil {
			return nil
		}
		var parts []part
		for _, node := range partsOf(tree.Node, true, nil) {
			text := node.String()
			program, _, err := compile(text)
			if err == nil && !slices.ContainsFunc(parts, func(p part) bool { return p.text == text }) {
				_, call := node.(*ast.BuiltinNode)
				parts = append(parts, part{text, !call, program})
			}
		}
		return parts
	})
}

// partsOf finds the outermost paths and calls. A call that is the whole
// expression would only repeat the verdict, so its inputs stand in for it.
func partsOf(node ast.Node, whole bool, lets []string) []ast.Node {
	var inner []ast.Node
	switch n := node.(type) {
	case *ast.IdentifierNode, *ast.MemberNode, *ast.ChainNode, *ast.SliceNode:
		if standsAlone(node, lets) {
			return []ast.Node{node}
		}
	case *ast.BuiltinNode:
		if !whole && standsAlone(node, lets) {
			return []ast.Node{node}
		}
		inner = n.Arguments
	case *ast.PredicateNode:
		inner = []ast.Node{n.Node}
	case *ast.UnaryNode:
		return partsOf(n.Node, whole, lets)
	case *ast.BinaryNode:
		inner = []ast.Node{n.Left, n.Right}
	case *ast.ConditionalNode:
		inner = []ast.Node{n.Cond, n.Exp1, n.Exp2}
	case *ast.ArrayNode:
		inner = n.Nodes
	case *ast.MapNode:
		inner = n.Pairs
	case *ast.PairNode:
		inner = []ast.Node{n.Value}
	case *ast.VariableDeclaratorNode:
		return append(partsOf(n.Value, false, lets), partsOf(n.Expr, whole, append(slices.Clip(lets), n.Name))...)
	}
	var parts []ast.Node
	for _, child := range inner {
		parts = append(parts, partsOf(child, false, lets)...)
	}
	return parts
}

// standsAlone reports whether the node reads neither a let nor the element of a predicate around it.
func standsAlone(node ast.Node, lets []string) bool {
	_, err := parser.Parse(node.String())
	return err == nil && !slices.ContainsFunc(lets, func(name string) bool { return uses(node, name) })
}

func uses(node ast.Node, name string) bool {
	return nil != ast.Find(node, func(n ast.Node) bool {
		identifier, ok := n.(*ast.IdentifierNode)
		return ok && identifier.Value == name
	})
}
