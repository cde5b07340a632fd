package functions

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/preflight/preflight/spec/internal/numbers"
)

var toNumber = adjusted(adapted(stdlib.MakeToFunc(cty.Number), notEndless), func(args []cty.Value, result cty.Value) (cty.Value, error) {
	if args[0].Type() == cty.String {
		return numbers.Parse(args[0].AsString())
	}
	return result, nil
})

func notEndless(_ int, arg cty.Value) (cty.Value, error) { return arg, numbers.CheckSize(arg) }

// inDecimal is for functions that work in float64, whose binary noise would otherwise be kept as digits.
func inDecimal(f function.Function) function.Function {
	return adjusted(f, func(_ []cty.Value, result cty.Value) (cty.Value, error) {
		n := result.AsBigFloat()
		if n.IsInf() {
			return result, nil
		} else if n.IsInt() && (n.MinPrec() == 1 || n.MantExp(nil) <= 74) { // a power of two, or of ten up to 1e22, is exact
			return numbers.Parse(n.Text('f', 0))
		}
		return numbers.Parse(n.Text('g', -1))
	})
}

func adjusted(f function.Function, adjust func(args []cty.Value, result cty.Value) (cty.Value, error)) function.Function {
	return function.New(&function.Spec{
		Params: f.Params(), Type: function.StaticReturnType(cty.Number),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			result, err := f.Call(args)
			if err != nil || result.IsNull() || !result.IsKnown() {
				return result, err
			}
			return adjust(args, result)
		},
	})
}
