// Package condition checks, evaluates and explains Expr expressions.
//
// Values are JSON's: every number is a float64. An expression is checked
// against types when the suite loads, but runs as an untyped program, because
// typed programs fail on absent strings.
package condition

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

const (
	maxNodes     = 10_000
	memoryBudget = 10_000_000
)

// Env holds the values that an expression sees.
type Env map[string]any

// A Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	Text    string
	program *vm.Program
	parts   func() []part
}

// Compile parses an expression. Its error is a [Mistake].
func Compile(text string) (*Program, error) {
	program, err := expr.Compile(text, options()...)
	if err != nil {
		return nil, mistakeFrom(err)
	}
	return &Program{Text: text, program: program, parts: lazyParts(text)}, nil
}

func options(more ...expr.Option) []expr.Option {
	return append(more,
		expr.MaxNodes(maxNodes),
		expr.DisableBuiltin("now"), // verdicts must be repeatable
		expr.Function(modulo, floatModulo),
		expr.Patch(floatsOnly{}),
	)
}

// Value evaluates the expression to a JSON value that shares nothing with env.
func (p *Program) Value(env Env) (any, error) {
	value, err := p.run(env)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("its value cannot be written as JSON: %w", err)
	}
	var plain any
	return plain, json.Unmarshal(text, &plain)
}

// Bool evaluates a condition. Anything but true or false is an error.
func (p *Program) Bool(env Env) (bool, error) {
	value, err := p.run(env)
	if err != nil {
		return false, err
	}
	holds, ok := value.(bool)
	if !ok {
		return false, fmt.Errorf("it gives %s, not true or false%s", Show(value), p.absent(env))
	}
	return holds, nil
}

func (p *Program) run(env Env) (any, error) {
	value, err := run(p.program, env)
	if err != nil {
		return nil, errors.New(mistakeFrom(err).Summary + p.absent(env))
	}
	return value, nil
}

func run(program *vm.Program, env Env) (any, error) {
	machine := vm.VM{MemoryBudget: memoryBudget}
	return machine.Run(program, map[string]any(env))
}

// A Mistake is something wrong with an expression's text.
type Mistake struct {
	Summary string
	Hint    string
	// From and To are its place in the text, in characters.
	From, To int
	// Doubt says that the expression may be right after all.
	Doubt bool
}

func (m Mistake) Error() string { return strings.TrimSpace(m.Summary + " " + m.Hint) }

func mistakeFrom(err error) Mistake {
	words := strings.NewReplacer("<nil>", "null", "float64", "number", "map[string]interface {}", "object",
		"[]interface {}", "list", "interface {}", "value")
	if placed, ok := errors.AsType[*file.Error](err); ok {
		return Mistake{Summary: words.Replace(placed.Message), From: placed.From, To: placed.To}
	}
	return Mistake{Summary: words.Replace(err.Error())}
}

const modulo = "mod"

// floatsOnly mends the two places where Expr tells 1 from JSON's 1.0: the
// comparison of objects, and the % operator.
type floatsOnly struct{}

func (floatsOnly) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.PairNode:
		toFloat(&n.Value)
	case *ast.BinaryNode:
		if n.Operator == "%" {
			ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: modulo}, Arguments: []ast.Node{n.Left, n.Right}})
		}
	}
}

func toFloat(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IntegerNode:
		ast.Patch(node, &ast.FloatNode{Value: float64(n.Value)})
	case *ast.UnaryNode:
		toFloat(&n.Node)
	case *ast.ArrayNode:
		for i := range n.Nodes {
			toFloat(&n.Nodes[i])
		}
	}
}

func floatModulo(operands ...any) (any, error) {
	var numbers []float64
	for _, operand := range operands {
		switch n := operand.(type) {
		case int:
			numbers = append(numbers, float64(n))
		case float64:
			numbers = append(numbers, n)
		}
	}
	if len(numbers) != 2 || numbers[1] == 0 {
		return nil, errors.New("% needs two numbers, of which the second is not 0")
	}
	return math.Mod(numbers[0], numbers[1]), nil
}
