package condition

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// A Value is one part of an expression and what it came to, as JSON text.
type Value struct {
	Expr  string `json:"expr"`
	Value string `json:"value"`
}

// shown is how much of a list or an object is written out, so that explaining costs the same however large a table grows.
const shown = 1 << 10

// Explain evaluates the field paths and calls of the expression one by one. Where a few items of a list decided
// a condition, it gives those in place of the list. Long values are cut, so redact comes first and is given each string whole.
func (p *Program) Explain(env Env, redact func(string) string) []Value {
	const longest = 300
	e := &explainer{code: p.compiled()}
	e.blame(e.code.root, view{env: env})
	e.parts(e.code.root, view{env: env}, true)
	var values []Value
	for _, part := range e.found {
		text := redact(excerpt(part.value))
		if len(text) > longest {
			text = strings.ToValidUTF8(text[:longest], "") + "…"
		}
		if value := (Value{part.text, text}); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

// absent names the first field that has no value, which is the usual reason for an error.
func (p *Program) absent(env Env) string {
	e := &explainer{code: p.compiled()}
	e.blame(e.code.root, view{env: env})
	e.parts(e.code.root, view{env: env}, true)
	if i := slices.IndexFunc(e.found, func(p part) bool { return p.path && p.value == nil }); i >= 0 {
		return fmt.Sprintf("; %s has no value, so give it a default, as in (%[1]s ?? 0)", e.found[i].text)
	}
	return ""
}

type explainer struct {
	code     *code
	found    []part
	culprits []any
	blamed   []ast.Node // loops whose items have been shown
	clock    clock
	stopped  bool
}

type part struct {
	text  string
	path  bool
	value any
}

// A view is what a part of an expression sees.
type view struct {
	env     Env
	item    string   // what # is called, if it has a value
	unbound []string // lets that have no value
}

func (v view) with(name string, value any) view {
	env := Env{}
	maps.Copy(env, v.env)
	v.env, env[name] = env, value
	return v
}

var errNotAlone = errors.New("it cannot be evaluated alone")

func (e *explainer) value(node ast.Node, v view) (any, error) {
	f := e.code.fragment(node)
	if e.stopped || f.program == nil || f.readsItem && v.item == "" || slices.ContainsFunc(v.unbound, func(name string) bool { return slices.Contains(f.names, name) }) {
		return nil, errNotAlone
	}
	value, err := run(f.program, v.env)
	e.stopped = errors.Is(err, errTooLong) || e.clock.tick() != nil
	return value, err
}

func (e *explainer) bind(n *ast.VariableDeclaratorNode, v view) view {
	value, err := e.value(n.Value, v)
	if err != nil {
		v.unbound = append(slices.Clip(v.unbound), n.Name)
		return v
	}
	return v.with(n.Name, value)
}

// parts finds the outermost paths and calls. A call that is the whole
// expression would only repeat the verdict, so its inputs stand in for it.
func (e *explainer) parts(node ast.Node, v view, whole bool) {
	if slices.Contains(e.blamed, node) {
		return
	}
	switch n := node.(type) {
	case *ast.IdentifierNode, *ast.MemberNode, *ast.ChainNode, *ast.SliceNode:
		e.add(node, v, true)
		return
	case *ast.BuiltinNode:
		if !whole && e.add(node, v, false) {
			return
		}
	case *ast.CallNode:
		return
	case *ast.PredicateNode:
		v.item = ""
	case *ast.UnaryNode:
		e.parts(n.Node, v, whole)
		return
	case *ast.VariableDeclaratorNode:
		e.parts(n.Value, v, false)
		e.parts(n.Expr, e.bind(n, v), whole)
		return
	}
	for _, child := range childrenOf(node) {
		e.parts(child, v, false)
	}
}

// add reports whether the node has a value. A part behind a short circuit may fail alone.
func (e *explainer) add(node ast.Node, v view, path bool) bool {
	value, err := e.value(node, v)
	if err != nil {
		return false
	}
	text := e.code.fragment(node).text
	if strings.HasPrefix(text, ".") || strings.HasPrefix(text, "#[") || strings.HasPrefix(text, "#?") {
		text = v.item + strings.TrimPrefix(text, "#")
	}
	e.found = append(e.found, part{text, path, value})
	return true
}
