package functions

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/preflight/preflight/spec/internal/bounds"
	"github.com/preflight/preflight/spec/internal/numbers"
)

// These functions can give far more than they are given, so their arguments are looked at first.

const maxProduct = 100_000

var errTooMuchText = fmt.Errorf("the result would be over the limit of %d MiB of text; make it from less", bounds.MaxText>>20)

func guarded(f function.Function, check func(args []cty.Value) error) function.Function {
	return function.New(&function.Spec{
		Params: f.Params(), VarParam: f.VarParam(), Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			for _, arg := range args {
				if !arg.IsWhollyKnown() {
					return cty.DynamicVal, nil
				}
			}
			if err := check(args); err != nil {
				return cty.NilVal, err
			}
			return f.Call(args)
		},
	})
}

func fitsText(bytes float64) error {
	if bytes > bounds.MaxText {
		return errTooMuchText
	}
	return nil
}

func count(list cty.Value) float64 {
	if list.IsNull() || !list.CanIterateElements() {
		return 1
	}
	return float64(list.LengthInt())
}

var setProduct = guarded(adapted(stdlib.SetProductFunc, tupleAsList), func(args []cty.Value) error {
	product := 1.0
	for _, arg := range args {
		product *= count(arg)
	}
	if product > maxProduct {
		return fmt.Errorf("it would give %.0f combinations, and the limit is %d; use fewer values", product, maxProduct)
	}
	return nil
})

var indent = guarded(stdlib.IndentFunc, func(args []cty.Value) error {
	spaces, _ := args[0].AsBigFloat().Float64()
	if spaces < 0 {
		return function.NewArgErrorf(0, "the number of spaces cannot be negative")
	}
	return fitsText(spaces * float64(1+strings.Count(args[1].AsString(), "\n")))
})

var join = guarded(stdlib.JoinFunc, func(args []cty.Value) error {
	items := 0.0
	for _, list := range args[1:] {
		items += count(list)
	}
	return fitsText(items * float64(len(args[0].AsString())))
})

var hugeWidth = regexp.MustCompile(`^(?:[^%]|%%|%[^%])*?%[-+# 0]*(?:\d*\.)?\d{5,}`)

func formatting(f function.Function) function.Function {
	return guarded(f, func(args []cty.Value) error {
		if hugeWidth.MatchString(args[0].AsString()) {
			return function.NewArgErrorf(0, "a width or a precision may have four digits at most")
		}
		return checkFormattedNumbers(args)
	})
}

var formatVerb = regexp.MustCompile(`%[-+# 0-9.]*(?:\[(\d+)\])?([a-zA-Z%])`)

// checkFormattedNumbers looks at the arguments that a format takes as numbers, which may be texts or lists of them.
func checkFormattedNumbers(args []cty.Value) error {
	at := 0
	for _, verb := range formatVerb.FindAllStringSubmatch(args[0].AsString(), -1) {
		if verb[2] == "%" {
			continue
		}
		at++
		if verb[1] != "" {
			at, _ = strconv.Atoi(verb[1])
		}
		if at < 1 || at >= len(args) || !strings.Contains("bdoxXeEfgG", verb[2]) {
			continue
		}
		values := args[at : at+1]
		if !args[at].IsNull() && args[at].CanIterateElements() {
			values = args[at].AsValueSlice()
		}
		for _, value := range values {
			if err := numbers.CheckSize(value); err != nil {
				return function.NewArgError(at, err)
			}
		}
	}
	return nil
}

var parseInt = guarded(stdlib.ParseIntFunc, func(args []cty.Value) error {
	if args[0].Type() == cty.String && len(args[0].AsString()) > numbers.MaxDigits {
		return function.NewArgError(0, numbers.ErrEndless)
	}
	return nil
})
