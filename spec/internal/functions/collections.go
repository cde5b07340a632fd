package functions

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// maxRange is far above go-cty's 1,024, because a range is how a large matrix is written.
const maxRange = 100_000

var numberRange = function.New(&function.Spec{
	VarParam: &function.Parameter{Name: "bounds", Type: cty.Number},
	Type:     function.StaticReturnType(cty.List(cty.Number)),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		if len(args) == 1 {
			args = []cty.Value{cty.Zero, args[0]}
		}
		if len(args) == 2 {
			step := cty.NumberIntVal(1)
			if args[1].LessThan(args[0]).True() {
				step = step.Negate()
			}
			args = append(args, step)
		}
		if len(args) != 3 || args[2].AsBigFloat().Sign() == 0 {
			return cty.NilVal, errors.New("write range(limit), range(start, limit) or range(start, limit, step), with a step that is not 0")
		}
		start, limit, step := args[0], args[1], args[2]
		steps, _ := limit.Subtract(start).Divide(step).AsBigFloat().Float64()
		switch {
		case steps > maxRange:
			return cty.NilVal, fmt.Errorf("a range may hold %d numbers at most", maxRange)
		case steps <= 0:
			return cty.ListValEmpty(cty.Number), nil
		}
		numbers := make([]cty.Value, int(math.Ceil(steps)))
		for i := range numbers {
			numbers[i] = start.Add(step.Multiply(cty.NumberIntVal(int64(i))))
		}
		return cty.ListVal(numbers), nil
	},
})

var length = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	switch value := args[0]; {
	case value.Type() == cty.String:
		return stdlib.Strlen(value)
	case value.CanIterateElements():
		return cty.NumberIntVal(int64(value.LengthInt())), nil
	}
	return cty.NilVal, errors.New("only a string, a list or an object has a length")
}, cty.DynamicPseudoType)

var sum = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	total := cty.Zero
	for _, n := range args[0].Elements() {
		if n.IsNull() {
			return cty.NilVal, errors.New("the list holds a null")
		}
		total = total.Add(n)
	}
	return total, nil
}, cty.List(cty.Number))

// anyIs gives wanted if any element is that, and else its opposite.
func anyIs(wanted cty.Value) function.Function {
	return define(cty.Bool, func(args []cty.Value) (cty.Value, error) {
		for _, item := range args[0].Elements() {
			if item.RawEquals(cty.True) == wanted.True() {
				return wanted, nil
			}
		}
		return wanted.Not(), nil
	}, cty.List(cty.Bool))
}

var index = define(cty.Number, func(args []cty.Value) (cty.Value, error) {
	if i := slices.IndexFunc(args[0].AsValueSlice(), args[1].RawEquals); i >= 0 {
		return cty.NumberIntVal(int64(i)), nil
	}
	return cty.NilVal, errors.New("the list does not hold that value")
}, cty.List(cty.DynamicPseudoType), cty.DynamicPseudoType)

var one = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	switch items := args[0].AsValueSlice(); len(items) {
	case 0:
		return cty.NullVal(cty.DynamicPseudoType), nil
	case 1:
		return items[0], nil
	}
	return cty.NilVal, errors.New("the list has more than one element")
}, cty.List(cty.DynamicPseudoType))

// coalesce passes over empty strings as well as nulls, which go-cty's does not.
var coalesce = function.New(&function.Spec{
	VarParam: &function.Parameter{Name: "values", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		for _, value := range args {
			if !value.IsNull() && !value.RawEquals(cty.StringVal("")) {
				return value, nil
			}
		}
		return cty.NilVal, errors.New("every argument is null or empty")
	},
})

// lookup may go without a default, which go-cty's may not.
var lookup = function.New(&function.Spec{
	VarParam: &function.Parameter{Name: "arguments", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		if len(args) != 2 && len(args) != 3 || args[0].IsNull() || !args[0].Type().IsObjectType() && !args[0].Type().IsMapType() {
			return cty.NilVal, errors.New("write lookup(map, key) or lookup(map, key, default)")
		}
		value, diags := hcl.Index(args[0], args[1], nil)
		switch {
		case !diags.HasErrors():
			return value, nil
		case len(args) == 3:
			return args[2], nil
		}
		return cty.NilVal, errors.New("the map has no such key, and there is no default")
	},
})

// distinct compares only items with one digest, where go-cty's compares every pair.
var distinct = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	if !args[0].IsWhollyKnown() {
		return cty.UnknownVal(args[0].Type()), nil
	} else if args[0].LengthInt() == 0 {
		return args[0], nil
	}
	var kept []cty.Value
	alike := map[string][]cty.Value{}
	for _, item := range args[0].Elements() {
		key := string(appendDigest(nil, item))
		if !slices.ContainsFunc(alike[key], func(other cty.Value) bool { return item.Equals(other).True() }) {
			alike[key], kept = append(alike[key], item), append(kept, item)
		}
	}
	return cty.ListVal(kept), nil
}, cty.List(cty.DynamicPseudoType))

// appendDigest adds a text that is the same for equal values. Go-cty's own hash has only ten digits of a number.
func appendDigest(digest []byte, value cty.Value) []byte {
	switch {
	case value.IsNull():
	case value.Type() == cty.String:
		digest = strconv.AppendQuote(digest, value.AsString())
	case value.Type() == cty.Bool:
		digest = strconv.AppendBool(digest, value.True())
	case value.Type() == cty.Number && value.AsBigFloat().IsInt():
		whole, _ := value.AsBigFloat().Int(nil)
		digest = whole.Append(digest, 16)
	case value.Type() == cty.Number:
		nearest, _ := value.AsBigFloat().Float64()
		digest = strconv.AppendFloat(digest, nearest, 'g', -1, 64)
	default:
		for key, item := range value.Elements() {
			if value.Type().IsMapType() {
				digest = appendDigest(digest, key)
			}
			digest = appendDigest(digest, item)
		}
	}
	return append(digest, ',')
}
