package condition

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/parser/lexer"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// parse is Expr's parser, but a number keeps all its digits.
func parse(text string) (ast.Node, error) {
	masked, long := maskLongNumbers(text)
	tree, err := parser.ParseWithConfig(masked, untypedConfig())
	if err != nil {
		return nil, err
	}
	if len(long) > 0 {
		ast.Walk(&tree.Node, long)
	}
	return tree.Node, nil
}

// longNumbers are the literals that a float64 cannot hold, by where they begin.
type longNumbers map[int]json.Number

var mayBeLong = regexp.MustCompile(`[\d_.]{16}|[\d.][eE]`)

// maskLongNumbers puts a zero of the same length in place of each literal that Expr would round or refuse.
func maskLongNumbers(text string) (string, longNumbers) {
	if !mayBeLong.MatchString(text) {
		return text, nil
	}
	tokens, _ := lexer.Lex(file.NewSource(text)) // the parser reports what is wrong
	runes, long := []rune(text), longNumbers{}
	for _, token := range tokens {
		digits := strings.ReplaceAll(token.Value, "_", "")
		if token.Kind != lexer.Number || !numeral.MatchString(digits) {
			continue
		}
		if number, ok := jsonvalue.Number(digits).(json.Number); ok {
			long[token.From] = number
			copy(runes[token.From:], []rune("0."+strings.Repeat("0", len(token.Value)-2)))
		}
	}
	return string(runes), long
}

func (long longNumbers) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.FloatNode:
		if number, ok := long[n.Location().From]; ok {
			ast.Patch(node, &ast.ConstantNode{Value: number})
		}
	case *ast.StringNode: // the key of an object
		if number, ok := long[n.Location().From]; ok {
			n.Value = string(number)
		}
	}
}

// withChildren returns a copy of a node in which each child has been replaced.
func withChildren(node ast.Node, replace func(ast.Node) ast.Node) ast.Node {
	one := func(child ast.Node) ast.Node {
		if child == nil {
			return nil
		}
		return replace(child)
	}
	each := func(children []ast.Node) []ast.Node {
		children = slices.Clone(children)
		for i, child := range children {
			children[i] = replace(child)
		}
		return children
	}
	switch n := node.(type) {
	case *ast.UnaryNode:
		return &ast.UnaryNode{Operator: n.Operator, Node: one(n.Node)}
	case *ast.BinaryNode:
		return &ast.BinaryNode{Operator: n.Operator, Left: one(n.Left), Right: one(n.Right)}
	case *ast.ChainNode:
		return &ast.ChainNode{Node: one(n.Node)}
	case *ast.MemberNode:
		return &ast.MemberNode{Node: one(n.Node), Property: one(n.Property), Optional: n.Optional, Method: n.Method}
	case *ast.SliceNode:
		return &ast.SliceNode{Node: one(n.Node), From: one(n.From), To: one(n.To)}
	case *ast.CallNode:
		return &ast.CallNode{Callee: one(n.Callee), Arguments: each(n.Arguments)}
	case *ast.BuiltinNode:
		return &ast.BuiltinNode{Name: n.Name, Arguments: each(n.Arguments)}
	case *ast.PredicateNode:
		return &ast.PredicateNode{Node: one(n.Node)}
	case *ast.VariableDeclaratorNode:
		return &ast.VariableDeclaratorNode{Name: n.Name, Value: one(n.Value), Expr: one(n.Expr)}
	case *ast.SequenceNode:
		return &ast.SequenceNode{Nodes: each(n.Nodes)}
	case *ast.ConditionalNode:
		return &ast.ConditionalNode{Ternary: n.Ternary, Cond: one(n.Cond), Exp1: one(n.Exp1), Exp2: one(n.Exp2)}
	case *ast.ArrayNode:
		return &ast.ArrayNode{Nodes: each(n.Nodes)}
	case *ast.MapNode:
		return &ast.MapNode{Pairs: each(n.Pairs)}
	case *ast.PairNode:
		return &ast.PairNode{Key: one(n.Key), Value: one(n.Value)}
	}
	return node
}

func childrenOf(node ast.Node) (children []ast.Node) {
	withChildren(node, func(child ast.Node) ast.Node {
		children = append(children, child)
		return child
	})
	return children
}

// namesIn returns the names that a node reads.
func namesIn(node ast.Node) (names []string) {
	ast.Find(node, func(n ast.Node) bool {
		if identifier, ok := n.(*ast.IdentifierNode); ok && !slices.Contains(names, identifier.Value) {
			names = append(names, identifier.Value)
		}
		return false
	})
	return names
}
