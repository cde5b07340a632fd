package condition

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	exprchecker "github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/optimizer"
	"github.com/expr-lang/expr/vm"
	"github.com/expr-lang/expr/vm/runtime"
)

const (
	maxNodes     = 10_000
	maxLength    = 1 << 20
	maxBrackets  = 100
	memoryBudget = 10_000_000
	// maxTime is how long an expression may loop.
	maxTime = 5 * time.Second
)

// errTooLong is the error of an expression that ran out of time.
var errTooLong = fmt.Errorf("it was stopped at the limit of %s; loop over fewer values, or nest fewer loops", maxTime)

// No expression can spell these names.
const (
	clockName  = "the clock"
	startClock = "start the clock"
	tickClock  = "tick the clock"
	timedUniq  = "uniq by the clock"
)

// baseConfig is made once, since filling its tables costs more than compiling a short expression.
var baseConfig = sync.OnceValue(func() *conf.Config {
	config := conf.CreateNew()
	for _, option := range []expr.Option{
		expr.MaxNodes(maxNodes),
		expr.DisableBuiltin("now"), // verdicts must be repeatable
		expr.Function(modulo, floatModulo),
		expr.Patch(floatsOnly{}),
		expr.Function(startClock, func(...any) (any, error) { return &clock{}, nil }),
		expr.Function(tickClock, func(args ...any) (any, error) { return nil, args[0].(*clock).tick() }),
		expr.Function(timedUniq, func(args ...any) (any, error) { return args[0].(*clock).uniq(args[1]) }),
	} {
		option(config)
	}
	delete(config.Builtins, "now")
	return config
})

func configFor(env any) *conf.Config {
	config := *baseConfig()
	config.WithEnv(env)
	return &config
}

// compile also returns the names that the expression reads.
func compile(text string) (*vm.Program, []string, error) {
	config := configFor(map[string]any{}) // a plain map is read without reflection
	config.Strict = false
	tree, err := exprchecker.ParseCheck(text, config)
	if err != nil {
		return nil, nil, err
	}
	timer := &timer{}
	if ast.Walk(&tree.Node, timer); timer.needed {
		tree.Node = &ast.VariableDeclaratorNode{Name: clockName, Value: call(startClock), Expr: tree.Node}
	}
	if err := optimizer.Optimize(&tree.Node, config); err != nil {
		return nil, nil, err
	}
	program, err := compiler.Compile(tree, config)
	return program, timer.names, err
}

// A timer makes every loop look at a clock, because Expr cannot be interrupted from outside.
type timer struct {
	needed bool
	names  []string
}

func (t *timer) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if !slices.Contains(t.names, n.Value) {
			t.names = append(t.names, n.Value)
		}
	case *ast.PredicateNode:
		body := &ast.SequenceNode{Nodes: []ast.Node{call(tickClock, &ast.IdentifierNode{Value: clockName}), n.Node}}
		body.SetNature(*n.Node.Nature())
		n.Node, t.needed = body, true
	case *ast.BuiltinNode:
		if n.Name == "uniq" && len(n.Arguments) == 1 {
			ast.Patch(node, call(timedUniq, &ast.IdentifierNode{Value: clockName}, n.Arguments[0]))
			t.needed = true
		}
	}
}

func call(name string, arguments ...ast.Node) ast.Node {
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
}

type clock struct {
	ticks   int
	started time.Time
}

func (c *clock) tick() error {
	const between = 32
	switch c.ticks++; {
	case c.ticks == between:
		c.started = time.Now()
	case c.ticks%between == 0 && time.Since(c.started) > maxTime:
		return errTooLong
	}
	return nil
}

// uniq stands in for Expr's, which compares every pair and so is a loop of its own.
func (c *clock) uniq(list any) (any, error) {
	items, ok := itemsOf(list)
	if !ok {
		return nil, errors.New("uniq needs a list")
	}
	var others []any
	kept, seen := []any{}, map[any]bool{}
	for _, item := range items {
		key := item
		switch v := item.(type) {
		case int:
			key = float64(v)
		case nil, bool, float64, string:
		default:
			var err error
			if !slices.ContainsFunc(others, func(other any) bool { err = c.tick(); return err != nil || runtime.Equal(item, other) }) {
				others, kept = append(others, item), append(kept, item)
			} else if err != nil {
				return nil, err
			}
			continue
		}
		if !seen[key] {
			seen[key], kept = true, append(kept, item)
		}
	}
	return kept, nil
}

// checkSize comes before parsing, because Expr counts a node only once it has parsed all that is inside.
func checkSize(text string) error {
	if len(text) > maxLength {
		return Mistake{Summary: fmt.Sprintf("this expression is longer than %d MiB", maxLength>>20), Hint: "Move its data to a state table or a variable."}
	}
	var quote rune
	depth, signs, escaped := 0, 0, false
	for _, r := range text {
		switch {
		case escaped:
			escaped = false
		case quote != 0:
			if escaped = r == '\\' && quote != '`'; r == quote {
				quote = 0
			}
		case r == '"', r == '\'', r == '`':
			quote = r
		case r == '(', r == '[', r == '{':
			depth++
		case r == ')', r == ']', r == '}':
			depth--
		case r == '!', r == '-', r == '+', r == '?':
			signs++
		}
		if depth > maxBrackets {
			return Mistake{Summary: fmt.Sprintf("this expression is nested more than %d deep", maxBrackets), Hint: "Name its parts with let."}
		} else if signs > 2*maxNodes {
			return Mistake{Summary: fmt.Sprintf("this expression has more than %d nodes", maxNodes), Hint: "Split it, or loop over a list."}
		}
	}
	return nil
}
