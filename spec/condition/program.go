// Package condition checks, evaluates and explains Expr expressions.
//
// Values are JSON's, with numbers as jsonvalue gives them. An expression is checked
// against types when the suite loads, but runs as an untyped program, because
// typed programs fail on absent strings.
package condition

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// Env holds the values that an expression sees.
type Env map[string]any

// A Program is a compiled expression. It is safe for concurrent use.
type Program struct {
	Text  string
	names []string
	// Code is a hundred times the size of its text, and in a large suite most of it runs once. So idle code
	// may be collected, and is compiled again when needed. See MiB-kept in spec's BenchmarkLoad/distinct_asserts.
	code atomic.Pointer[weak.Pointer[code]]
}

// Compile parses an expression. Its error is a [Mistake].
func Compile(text string) (*Program, error) {
	if err := checkSize(text); err != nil {
		return nil, err
	}
	if _, err := checkTypes(text, untypedConfig()); err != nil {
		return nil, mistakeFrom(err)
	}
	c, err := compile(text)
	if err != nil {
		return nil, mistakeFrom(err)
	}
	p := &Program{Text: text, names: namesIn(c.root)}
	p.code.Store(new(weak.Make(c)))
	return p, nil
}

func (p *Program) compiled() *code {
	c := p.code.Load().Value()
	if c == nil {
		c, _ = compile(p.Text) // it has compiled before
		p.code.Store(new(weak.Make(c)))
	}
	return c
}

// Uses reports whether the expression reads the name.
func (p *Program) Uses(name string) bool { return slices.Contains(p.names, name) }

// Value evaluates the expression to a JSON value that shares nothing with env.
func (p *Program) Value(env Env) (any, error) {
	value, err := p.run(env)
	if err != nil {
		return nil, err
	}
	if value, err = new(copier).copy(value, 0); err != nil {
		return nil, err
	}
	return value, nil
}

// Bool evaluates a condition. Anything but true or false is an error.
func (p *Program) Bool(env Env) (bool, error) {
	value, err := p.run(env)
	if err != nil {
		return false, err
	}
	holds, ok := value.(bool)
	if !ok {
		return false, fmt.Errorf("it gives %s, not true or false%s", excerpt(value), p.absent(env))
	}
	return holds, nil
}

func (p *Program) run(env Env) (any, error) {
	value, err := run(p.compiled().program, env)
	switch {
	case err == nil:
		return value, nil
	case errors.Is(err, errTooLong):
		return nil, errTooLong
	case strings.Contains(err.Error(), "memory budget exceeded"):
		return nil, fmt.Errorf("it is past its memory budget of %d items and characters; build smaller lists and strings", memoryBudget)
	}
	if cause, ok := errors.AsType[misuse](err); ok {
		return nil, cause
	}
	return nil, errors.New(mistakeFrom(err).Summary + p.absent(env))
}

var machines = sync.Pool{New: func() any { return &vm.VM{MemoryBudget: memoryBudget} }}

func run(program *vm.Program, env Env) (any, error) {
	machine := machines.Get().(*vm.VM)
	defer machines.Put(machine)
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

var words = strings.NewReplacer("<nil>", "null", "float64", "number", "json.Number", "number", "map[string]interface {}", "object",
	"[]interface {}", "list", "interface {}", "value")

func mistakeFrom(err error) Mistake {
	if placed, ok := errors.AsType[*file.Error](err); ok {
		return Mistake{Summary: words.Replace(placed.Message), From: placed.From, To: placed.To}
	}
	return Mistake{Summary: words.Replace(err.Error())}
}
