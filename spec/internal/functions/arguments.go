package functions

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"github.com/preflight/preflight/spec/internal/bounds"
)

// convertingArguments takes the conversion of numbers and collections from HCL, and gives it to [bounds.Convert].
func convertingArguments(f function.Function) function.Function {
	params := f.Params()
	if f.VarParam() != nil {
		params = append(params, *f.VarParam())
	}
	if !slices.ContainsFunc(params, func(p function.Parameter) bool { return p.Type == cty.Number || p.Type.IsCollectionType() }) {
		return f
	}
	return adapted(f, func(i int, arg cty.Value) (cty.Value, error) {
		return bounds.Convert(arg, params[min(i, len(params)-1)].Type)
	})
}

// adapted takes any value for each of a function's arguments, and passes on what adapt makes of it.
func adapted(f function.Function, adapt func(i int, arg cty.Value) (cty.Value, error)) function.Function {
	anything := func(p function.Parameter) function.Parameter {
		return function.Parameter{Name: p.Name, Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true}
	}
	spec := &function.Spec{
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (_ cty.Value, err error) {
			passed := make([]cty.Value, len(args))
			for i, arg := range args {
				if passed[i], err = adapt(i, arg); err != nil {
					return cty.NilVal, function.NewArgError(i, err)
				}
			}
			return f.Call(passed)
		},
	}
	for _, p := range f.Params() {
		spec.Params = append(spec.Params, anything(p))
	}
	if p := f.VarParam(); p != nil {
		spec.VarParam = new(anything(*p))
	}
	return function.New(spec)
}

func toCollection(want cty.Type) function.Function {
	return adapted(stdlib.MakeToFunc(want), func(_ int, arg cty.Value) (cty.Value, error) { return bounds.Prepare(arg, want) })
}

func tupleAsList(_ int, arg cty.Value) (cty.Value, error) {
	if !arg.Type().IsTupleType() {
		return arg, nil
	}
	return bounds.Prepare(arg, cty.List(cty.DynamicPseudoType))
}
