package condition

import (
	"errors"
	"fmt"

	"github.com/expr-lang/expr/ast"
)

// maxCulprits is how many items of one list are shown.
const maxCulprits = 3

// Culprits returns the items that decided a condition, such as those for which an all(…) is false.
func (p *Program) Culprits(env Env) []any {
	e := &explainer{code: p.compiled()}
	e.blame(e.code.root, view{env: env})
	return e.culprits
}

// blame goes down to the loops that gave a condition its value, or its error.
func (e *explainer) blame(node ast.Node, v view) {
	if !e.code.fragment(node).loops {
		return
	}
	switch n := node.(type) {
	case *ast.VariableDeclaratorNode:
		e.blame(n.Expr, e.bind(n, v))
	case *ast.UnaryNode:
		e.blame(n.Node, v)
	case *ast.ConditionalNode:
		if taken, _ := e.value(n.Cond, v); taken == true {
			e.blame(n.Exp1, v)
		} else if taken == false {
			e.blame(n.Exp2, v)
		}
	case *ast.BinaryNode:
		e.blameOperands(n, v)
	case *ast.BuiltinNode:
		switch n.Name {
		case "all":
			e.blameItems(n, n, v, false, 0)
		case "any", "none":
			e.blameItems(n, n, v, true, 0)
		case "one":
			e.blameItems(n, n, v, true, 1)
		}
	}
}

func (e *explainer) blameOperands(n *ast.BinaryNode, v view) {
	whole, _ := e.value(n, v)
	switch n.Operator {
	case "&&", "and", "||", "or":
		for _, side := range []ast.Node{n.Left, n.Right} {
			// After an error, both are nil.
			if value, _ := e.value(side, v); sameVerdict(value, whole) {
				e.blame(side, v)
			}
		}
	case "==", "<", "<=":
		loop := countedBy(n.Left)
		if loop == nil || whole != false {
			return
		}
		if limit, _ := e.value(n.Right, v); isNumber(limit) {
			most := int(nearest(limit))
			if n.Operator == "<" {
				most--
			}
			e.add(n.Left, v, false)
			e.blameItems(loop, nil, v, true, most)
		}
	}
}

func sameVerdict(a, b any) bool { return (a == true) == (b == true) && (a == false) == (b == false) }

// countedBy returns the loop in count(list, test) or len(filter(list, test)), or nil.
func countedBy(node ast.Node) *ast.BuiltinNode {
	if length := builtinCall(node, "len", 1); length != nil {
		return builtinCall(length.Arguments[0], "filter", 2)
	}
	return builtinCall(node, "count", 2)
}

func builtinCall(node ast.Node, name string, arguments int) *ast.BuiltinNode {
	if n, ok := node.(*ast.BuiltinNode); ok && n.Name == name && len(n.Arguments) == arguments {
		return n
	}
	return nil
}

// blameItems shows the items for which a loop's test gives the verdict, if there are more than allowed,
// or else the item on which the test fails. They are shown in place of the part that is replaced.
func (e *explainer) blameItems(loop *ast.BuiltinNode, replaced ast.Node, v view, verdict bool, allowed int) {
	list, test := loop.Arguments[0], bodyOf(loop.Arguments[1])
	value, _ := e.value(list, v)
	items, _ := itemsOf(value)
	places := e.placesWhere(test, items, v, verdict, allowed)
	if len(places) == 0 {
		return
	}
	e.blamed = append(e.blamed, replaced)
	// What map made of an item says less than the item.
	if mapped := builtinCall(list, "map", 2); mapped != nil {
		for _, place := range places[:min(len(places), maxCulprits)] {
			e.found = append(e.found, part{text: fmt.Sprintf("%s[%d]", e.nameOf(list, v), place), value: items[place]})
		}
		list, test = mapped.Arguments[0], bodyOf(mapped.Arguments[1])
		value, _ = e.value(list, v)
		items, _ = itemsOf(value)
		if e.stopped {
			return
		}
	}
	for i, place := range places {
		e.culprits = append(e.culprits, items[place])
		if i >= maxCulprits {
			continue
		}
		inner := v.with(itemName, items[place]).with(itemName+"index", place)
		inner.item = fmt.Sprintf("%s[%d]", e.nameOf(list, v), place)
		e.found = append(e.found, part{text: inner.item, value: items[place]})
		before := len(e.blamed)
		e.blame(test, inner)
		e.parts(test, inner, false)
		e.blamed = e.blamed[:before]
	}
	if len(places) > maxCulprits {
		e.found = append(e.found, part{text: "the number of such items in " + e.nameOf(list, v), value: len(places)})
	}
}

func (e *explainer) placesWhere(test ast.Node, items []any, v view, verdict bool, allowed int) (places []int) {
	v = v.with(itemName, nil)
	v.item = "#"
	for i, item := range items {
		v.env[itemName], v.env[itemName+"index"] = item, i
		switch value, err := e.value(test, v); {
		case e.stopped || errors.Is(err, errNotAlone):
			return nil
		case value == verdict:
			places = append(places, i)
		case value != !verdict && len(places) <= allowed:
			return []int{i}
		}
	}
	if len(places) <= allowed {
		return nil
	}
	return places
}

// nameOf returns a list's text, with the name of the item that it belongs to.
func (e *explainer) nameOf(list ast.Node, v view) string {
	switch text := e.code.fragment(list).text; {
	case text == "#":
		return v.item
	case text[0] == '.':
		return v.item + text
	default:
		return text
	}
}
