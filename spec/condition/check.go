package condition

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/types"

	"github.com/preflight/preflight/spec/internal/suggest"
)

// NewID is the name of the one function that a scope can offer.
const NewID = "new_id"

// Want is the kind of value that an expression must give.
type Want int

// What can be wanted.
const (
	WantAny Want = iota
	WantBool
	WantString
	WantObject
)

// Type returns the type of the expression's value, as far as that is known.
func (p *Program) Type(scope Fields) *Type {
	return (&checker{scope: scope, used: types.Map{}}).infer(p.compiled().root)
}

// Check finds the mistakes that can be seen without running the expression,
// and returns the type of its value as far as that is known.
func (p *Program) Check(scope Fields, want Want) (*Type, []Mistake) {
	root, _ := parse(p.Text) // it has parsed before
	c := &checker{scope: scope, used: types.Map{}, mentioned: stringsIn(root), expectsInvented: strings.Contains(p.Text, "unknown_tool")}
	result := c.infer(root)
	if slices.ContainsFunc(c.mistakes, func(m Mistake) bool { return !m.Doubt }) {
		return result, c.mistakes
	}
	typed, err := checkTypes(p.Text, configFor(c.used))
	if err != nil {
		m := mistakeFrom(err)
		if needsInteger.MatchString(m.Summary) {
			m.Hint = "This number may have decimals: wrap it in int(…)."
		}
		return result, append(c.mistakes, m)
	}
	wanted := map[Want]kind{WantBool: boolKind, WantString: stringKind, WantObject: objectKind}[want]
	if got := kindOf(typed, result); wanted != anyKind && got != anyKind && got != wanted {
		m := Mistake{Summary: fmt.Sprintf("this gives %s, not %s", kindNames[got], kindNames[wanted]), To: len([]rune(p.Text))}
		if want == WantBool {
			m.Hint = "A condition must be boolean: compare the value with something, as in x > 0."
		}
		c.mistakes = append(c.mistakes, m)
	}
	return result, c.mistakes
}

// stringsIn returns an expression's strings, among which are the names of the fields that it reads.
func stringsIn(root ast.Node) map[string]bool {
	found := stringSet{}
	ast.Walk(&root, found)
	return found
}

type stringSet map[string]bool

func (s stringSet) Visit(node *ast.Node) {
	if text, ok := (*node).(*ast.StringNode); ok {
		s[text.Value] = true
	}
}

var needsInteger = regexp.MustCompile(`(integer|cannot take|operation: \.\.).*number`)

var kindNames = map[kind]string{
	nullKind: "null", boolKind: "a boolean", numberKind: "a number",
	stringKind: "a string", listKind: "a list", objectKind: "an object",
}

func kindOf(node ast.Node, inferred *Type) kind {
	if _, ok := node.(*ast.NilNode); ok {
		return nullKind
	}
	switch node.Type().Kind() {
	case reflect.Bool:
		return boolKind
	case reflect.Int, reflect.Float64:
		return numberKind
	case reflect.String:
		return stringKind
	case reflect.Slice:
		return listKind
	case reflect.Map:
		return objectKind
	}
	if inferred == nil || inferred == Null || inferred.kind == groupsKind {
		return anyKind
	}
	return inferred.kind
}

// checker follows types through an expression to judge the names in it. Expr's
// own checker suggests nothing, loses track in first() and last(), and cannot
// know that 'isue_refund' should be a tool.
type checker struct {
	scope     Fields
	locals    Fields
	element   *Type
	used      types.Map
	mentioned map[string]bool
	mistakes  []Mistake
	// expectsInvented says that the expression is about calls to tools that do not exist.
	expectsInvented bool
}

func (c *checker) infer(node ast.Node) *Type {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return c.identifier(n)
	case *ast.PointerNode:
		if n.Name == "" {
			return c.element
		}
	case *ast.MemberNode:
		return c.member(c.infer(n.Node), n.Property)
	case *ast.ChainNode:
		return c.infer(n.Node)
	case *ast.SliceNode:
		c.inferAll(n.From, n.To)
		return c.infer(n.Node)
	case *ast.BuiltinNode:
		return c.builtin(n)
	case *ast.PredicateNode:
		return c.infer(n.Node)
	case *ast.CallNode:
		c.inferAll(append([]ast.Node{n.Callee}, n.Arguments...)...)
	case *ast.UnaryNode:
		c.infer(n.Node)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		c.infer(n.Cond)
		return Merge(c.infer(n.Exp1), c.infer(n.Exp2))
	case *ast.ArrayNode:
		c.inferAll(n.Nodes...)
	case *ast.SequenceNode:
		c.inferAll(n.Nodes...)
	case *ast.MapNode:
		return c.object(n)
	case *ast.VariableDeclaratorNode:
		outer := c.locals
		defer func() { c.locals = outer }()
		inner := Fields{}
		maps.Copy(inner, outer)
		inner[n.Name] = c.infer(n.Value)
		c.locals = inner
		return c.infer(n.Expr)
	}
	return nil
}

func (c *checker) inferAll(nodes ...ast.Node) {
	for _, node := range nodes {
		c.infer(node)
	}
}

func (c *checker) identifier(n *ast.IdentifierNode) *Type {
	if t, ok := c.locals[n.Value]; ok {
		return t
	}
	t, ok := c.scope[n.Value]
	switch {
	case n.Value == "$env":
		c.used[types.Extra] = types.Any
		return Object("name", c.scope, Closed)
	case n.Value == "now":
		c.report(n, false, "now() would make verdicts differ from run to run", "Pass the time in as a variable.")
	case n.Value == "null":
		c.report(n, false, `unknown name "null"`, "Expr calls it nil.")
	case !ok:
		c.unknown(n, "name", n.Value, slices.Collect(maps.Keys(c.scope)), Closed)
	case n.Value == NewID:
		c.used[NewID] = types.TypeOf(func(string) string { return "" })
	default:
		c.used[n.Value] = t.forExpr(c.mentioned)
	}
	return t
}

func (c *checker) member(of *Type, property ast.Node) *Type {
	name, literal := property.(*ast.StringNode)
	c.infer(property)
	switch {
	case of == nil:
	case of.kind == groupsKind:
		c.literals(property, of.key)
		return of.elem
	case of.kind == listKind && !literal:
		return of.elem
	case of.kind == objectKind && literal:
		field, ok := of.fields[name.Value]
		if !ok {
			c.unknown(name, of.noun, name.Value, slices.Collect(maps.Keys(of.fields)), of.rule)
		}
		return field
	}
	return nil
}

func (c *checker) object(n *ast.MapNode) *Type {
	fields, whole := Fields{}, true
	for _, node := range n.Pairs {
		pair := node.(*ast.PairNode)
		c.infer(pair.Key)
		value := c.infer(pair.Value)
		if key, ok := pair.Key.(*ast.StringNode); ok {
			fields[key.Value] = value
		} else {
			whole = false
		}
	}
	if !whole {
		return nil
	}
	return Object("field", fields, Closed)
}

func (c *checker) builtin(n *ast.BuiltinNode) *Type {
	if len(n.Arguments) == 0 {
		return nil
	}
	first := c.infer(n.Arguments[0])
	if n.Name == "get" && len(n.Arguments) == 2 {
		return c.member(first, n.Arguments[1])
	}
	var elem, last *Type
	if first != nil && first.kind == listKind {
		elem = first.elem
	}
	for _, argument := range n.Arguments[1:] {
		outer := c.element
		if _, ok := argument.(*ast.PredicateNode); ok {
			c.element = elem
		}
		last = c.infer(argument)
		c.element = outer
		if n.Name == "concat" || n.Name == "merge" {
			first = Merge(first, last)
		}
	}
	switch n.Name {
	case "first", "last", "find", "findLast":
		return elem
	case "filter", "sortBy", "sort", "take", "reverse", "uniq":
		return List(elem)
	case "map":
		return List(last)
	case "concat", "merge":
		return first
	case "groupBy":
		return &Type{kind: groupsKind, elem: List(elem), key: last}
	case "values":
		if first != nil && first.kind == groupsKind {
			return List(first.elem)
		}
	}
	return nil
}

func (c *checker) binary(n *ast.BinaryNode) *Type {
	left, right := c.infer(n.Left), c.infer(n.Right)
	switch n.Operator {
	case "==", "!=":
		c.literals(n.Left, right)
		c.literals(n.Right, left)
	case "in":
		c.literals(n.Right, List(left))
		if right != nil && right.kind == objectKind {
			c.member(right, n.Left)
		} else if right != nil {
			c.literals(n.Left, right.elem)
		}
	case "startsWith", "endsWith", "contains", "matches":
		c.pattern(n, left)
	case "??":
		return Merge(left, right)
	}
	return nil
}

// literals judges the strings that are compared with a value of type t.
func (c *checker) literals(node ast.Node, t *Type) {
	if t == nil {
		return
	}
	switch n := node.(type) {
	case *ast.StringNode:
		if t.names != nil && n.Value != "" && !slices.Contains(t.names, n.Value) {
			c.unlisted(n, t)
		}
	case *ast.ArrayNode:
		for _, item := range n.Nodes {
			c.literals(item, t.elem)
		}
	}
}

// unlisted judges a string that is not among the type's names.
func (c *checker) unlisted(n *ast.StringNode, t *Type) {
	if t.never != nil && t.never(n.Value) != "" {
		c.report(n, false, fmt.Sprintf("the %s %q never occurs here", t.noun, n.Value), t.never(n.Value))
	} else if t.rule != Invented {
		c.unknown(n, t.noun, n.Value, t.names, t.rule)
	} else if !c.expectsInvented {
		meant := suggest.Typo(n.Value, t.names)
		if i := slices.IndexFunc(t.names, func(name string) bool { return strings.Contains("_"+name+"_", "_"+n.Value+"_") }); i >= 0 {
			meant = t.names[i]
		}
		if meant != "" {
			c.report(n, false, fmt.Sprintf("unknown %s %q", t.noun, n.Value),
				fmt.Sprintf("Did you mean %q? For a tool that the agent makes up, also test .code == 'unknown_tool'.", meant))
		}
	}
}

// pattern judges a test of text that none of the type's names can pass.
func (c *checker) pattern(n *ast.BinaryNode, t *Type) {
	pattern, ok := n.Right.(*ast.StringNode)
	if !ok || t == nil || t.names == nil || t.rule != Closed {
		return
	}
	test := map[string]func(name, pattern string) bool{
		"startsWith": strings.HasPrefix, "endsWith": strings.HasSuffix, "contains": strings.Contains,
		"matches": func(name, pattern string) bool { ok, err := regexp.MatchString(pattern, name); return ok || err != nil },
	}[n.Operator]
	passes := func(name string) bool { return test(name, pattern.Value) }
	if !passes("") && !slices.ContainsFunc(t.names, passes) {
		c.report(pattern, false, fmt.Sprintf("no %s that occurs here %s %q", t.noun, n.Operator, pattern.Value), suggest.Hint(pattern.Value, t.names))
	}
}

func (c *checker) unknown(at ast.Node, noun, name string, known []string, rule Strictness) {
	if rule == Closed || rule == Doubted || suggest.Typo(name, known) != "" {
		c.report(at, rule == Doubted, fmt.Sprintf("unknown %s %q", noun, name), suggest.Hint(name, known))
	}
}

func (c *checker) report(at ast.Node, doubt bool, summary, hint string) {
	place := at.Location()
	c.mistakes = append(c.mistakes, Mistake{Summary: summary, Hint: hint, From: place.From, To: place.To, Doubt: doubt})
}
