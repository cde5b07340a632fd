package condition

import (
	"github.com/expr-lang/expr/ast"
)

// No expression can spell these names.
const (
	clockName = "the clock"
	leftName  = "the left"
	rightName = "the right"
	// itemName stands for # in a part of a predicate that is evaluated alone, and itemName+"index" for #index.
	itemName = "the item "

	operatorPrefix    = "operator "
	replacementPrefix = "replacement "
	adapterPrefix     = "adapter "
	helperPrefix      = "helper "
)

// A rewriter makes the tree that runs from the tree that was written. It calls this package's operators and
// functions, and makes every loop look at a clock, because Expr cannot be interrupted from outside.
type rewriter struct {
	required map[ast.Node]bool
	depth    int // of predicates
	timed    bool
}

func rewrite(node ast.Node, required map[ast.Node]bool) ast.Node {
	r := &rewriter{required: required}
	node = r.rewrite(node)
	if r.timed {
		return let(clockName, helper("clock"), node)
	}
	return node
}

func (r *rewriter) rewrite(written ast.Node) ast.Node {
	if n, ok := written.(*ast.PredicateNode); ok {
		r.depth++
		defer func() { r.depth-- }()
		return r.predicate(r.rewrite(n.Node))
	}
	node := withChildren(written, r.rewrite)
	switch n := node.(type) {
	case *ast.PointerNode:
		if r.depth == 0 {
			return identifier(itemName + n.Name)
		}
	case *ast.UnaryNode:
		if n.Operator == "-" {
			return helper("negate", n.Node)
		}
	case *ast.BinaryNode:
		return binary(n)
	case *ast.SliceNode:
		n.Node = helper("indexed", n.Node)
	case *ast.MemberNode:
		if name, named := n.Property.(*ast.StringNode); named && name.Value != "result" || n.Method {
			return r.member(n, written)
		}
		return r.unpacked(r.member(n, written))
	case *ast.BuiltinNode:
		return r.builtin(n, written)
	}
	return node
}

func (r *rewriter) predicate(body ast.Node) ast.Node {
	r.timed = true
	return &ast.PredicateNode{Node: &ast.SequenceNode{Nodes: []ast.Node{helper("tick", identifier(clockName)), body}}}
}

func binary(n *ast.BinaryNode) ast.Node {
	switch {
	case operators[n.Operator] == nil:
		return n
	case n.Operator != "+":
		return call(operatorPrefix+n.Operator, n.Left, n.Right)
	}
	// Expr joins texts, so that they count against its memory budget.
	left, right := identifier(leftName), identifier(rightName)
	return let(leftName, n.Left, let(rightName, n.Right, &ast.ConditionalNode{
		Cond: &ast.BinaryNode{Operator: "&&", Left: helper("isText", left), Right: helper("isText", right)},
		Exp1: &ast.BinaryNode{Operator: "+", Left: left, Right: right},
		Exp2: call(operatorPrefix+"+", left, right),
	}))
}

// member keeps the object as the first thing to be evaluated, since ?. jumps from there to the end of its chain.
func (r *rewriter) member(n *ast.MemberNode, written ast.Node) ast.Node {
	_, named := n.Property.(*ast.StringNode)
	switch {
	case n.Method:
		return n
	case n.Optional && !named:
		n.Node, n.Property = helper("indexed", n.Node), helper("key", n.Property)
		return n
	case r.required[written]:
		return readRequired("index", n.Node, n.Property, written)
	case named:
		return n
	}
	return helper("index", n.Node, n.Property)
}

// unpacked is for a read that may give a call's result.
func (r *rewriter) unpacked(read ast.Node) ast.Node {
	r.timed = true
	return helper("unpack", read, identifier(clockName))
}

func readRequired(read string, from, key, written ast.Node) ast.Node {
	left, right := identifier(leftName), identifier(rightName)
	return let(leftName, from, let(rightName, key, helper(read, helper("require", left, right, &ast.StringNode{Value: written.String()}), right)))
}

func (r *rewriter) builtin(n *ast.BuiltinNode, written ast.Node) ast.Node {
	args := n.Arguments
	switch {
	case len(args) == 0:
	case replacements[n.Name] != nil:
		return call(replacementPrefix+n.Name, args...)
	case adapters[n.Name] != nil:
		args[0] = call(adapterPrefix+n.Name, args[0])
	case n.Name == "get" && r.required[written]:
		return r.unpacked(readRequired("get", args[0], args[1], written))
	case n.Name == "get":
		return r.unpacked(helper("get", args...))
	case n.Name == "uniq":
		r.timed = true
		return helper("uniq", identifier(clockName), args[0])
	case n.Name == "groupBy":
		args[1] = &ast.PredicateNode{Node: helper("key", bodyOf(args[1]))}
	case n.Name == "sum":
		var term ast.Node = &ast.PointerNode{}
		if len(args) > 1 {
			term = bodyOf(args[1])
		}
		add := r.predicate(call(operatorPrefix+"+", &ast.PointerNode{Name: "acc"}, term))
		return &ast.BuiltinNode{Name: "reduce", Arguments: []ast.Node{args[0], add, &ast.IntegerNode{}}}
	case n.Name == "sort":
		return sorted(args[0], r.predicate(&ast.PointerNode{}), args[1:])
	case n.Name == "sortBy":
		return sorted(args[0], args[1], args[2:])
	}
	return n
}

func sorted(list, key ast.Node, direction []ast.Node) ast.Node {
	keys := &ast.BuiltinNode{Name: "map", Arguments: []ast.Node{identifier(leftName), key}}
	return let(leftName, list, helper("sortBy", identifier(leftName), keys, append(direction, &ast.StringNode{Value: "asc"})[0]))
}

func bodyOf(predicate ast.Node) ast.Node {
	if n, ok := predicate.(*ast.PredicateNode); ok {
		return n.Node
	}
	return predicate
}

func identifier(name string) ast.Node { return &ast.IdentifierNode{Value: name} }

func let(name string, value, in ast.Node) ast.Node {
	return &ast.VariableDeclaratorNode{Name: name, Value: value, Expr: in}
}

func call(name string, arguments ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: identifier(name), Arguments: arguments}
}

func helper(name string, arguments ...ast.Node) ast.Node {
	return call(helperPrefix+name, arguments...)
}
