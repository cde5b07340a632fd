package condition

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	exprchecker "github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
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

// baseConfig is made once, since filling its tables costs more than compiling a short expression.
var baseConfig = sync.OnceValue(func() *conf.Config {
	config := conf.CreateNew()
	expr.MaxNodes(maxNodes)(config)
	expr.DisableBuiltin("now")(config) // verdicts must be repeatable
	delete(config.Builtins, "now")
	for prefix, functions := range map[string]map[string]function{
		operatorPrefix: operators, replacementPrefix: replacements, adapterPrefix: adapters, helperPrefix: helpers,
	} {
		for name, f := range functions {
			expr.Function(prefix+name, f)(config)
		}
	}
	return config
})

func configFor(env any) *conf.Config {
	config := *baseConfig()
	config.WithEnv(env)
	return &config
}

func untypedConfig() *conf.Config {
	config := configFor(map[string]any{}) // a plain map is read without reflection
	config.Strict = false
	return config
}

// checkTypes runs Expr's own checker, and returns the tree with its types.
func checkTypes(text string, config *conf.Config) (ast.Node, error) {
	masked, _ := maskLongNumbers(text)
	tree, err := parser.ParseWithConfig(masked, config)
	if err != nil {
		return nil, err
	}
	ast.Walk(&tree.Node, anyModulo{})
	_, err = exprchecker.Check(tree, config)
	return tree.Node, err
}

// anyModulo hides % from Expr's checker, which allows it only between integers.
type anyModulo struct{}

func (anyModulo) Visit(node *ast.Node) {
	if n, ok := (*node).(*ast.BinaryNode); ok && n.Operator == "%" {
		ast.Patch(node, call(operatorPrefix+"%", n.Left, n.Right))
	}
}

// code is an expression as it was written, and ready to run.
type code struct {
	root      ast.Node
	required  map[ast.Node]bool
	program   *vm.Program
	fragments sync.Map // of *fragment, by node
}

func compile(text string) (*code, error) {
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	c := &code{root: root, required: requiredFields(root)}
	c.program, err = c.compile(root)
	return c, err
}

func (c *code) compile(node ast.Node) (*vm.Program, error) {
	return compiler.Compile(&parser.Tree{Node: rewrite(node, c.required)}, untypedConfig())
}

// A fragment is a part of an expression that can run alone.
type fragment struct {
	text      string
	program   *vm.Program // nil if it cannot
	names     []string
	readsItem bool // of a predicate around it
	loops     bool
}

func (c *code) fragment(node ast.Node) *fragment {
	if f, ok := c.fragments.Load(node); ok {
		return f.(*fragment)
	}
	f := &fragment{text: node.String(), names: namesIn(node), readsItem: readsItem(node), program: c.program}
	f.loops = nil != ast.Find(node, func(n ast.Node) bool { _, ok := n.(*ast.PredicateNode); return ok })
	if node != c.root {
		f.program, _ = c.compile(node)
	}
	c.fragments.Store(node, f)
	return f
}

func readsItem(node ast.Node) bool {
	switch node.(type) {
	case *ast.PointerNode:
		return true
	case *ast.PredicateNode:
		return false
	}
	return slices.ContainsFunc(childrenOf(node), readsItem)
}

// A clock is the state of one evaluation.
type clock struct {
	ticks   int
	started time.Time

	recent        []unpacked
	unpackedBytes int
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
			escaped = r == '\\' && quote != '`'
			if r == quote {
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
