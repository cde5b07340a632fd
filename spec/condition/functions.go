package condition

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"slices"

	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/vm/runtime"

	"github.com/preflight/preflight/spec/jsonvalue"
)

type function = func(args ...any) (any, error)

// operators stand in for Expr's, which round numbers and find "1" unequal to 1 without a word.
var operators = map[string]function{
	"==": func(args ...any) (any, error) { return equal(args[0], args[1]) },
	"!=": func(args ...any) (any, error) { same, err := equal(args[0], args[1]); return !same, err },
	"in": func(args ...any) (any, error) { return contains(args[0], args[1]) },
	"<":  ordering(func(order int) bool { return order < 0 }),
	"<=": ordering(func(order int) bool { return order <= 0 }),
	">":  ordering(func(order int) bool { return order > 0 }),
	">=": ordering(func(order int) bool { return order >= 0 }),
	"+":  arithmetic("+", runtime.Add),
	"-":  arithmetic("-", runtime.Subtract),
	"*":  arithmetic("*", runtime.Multiply),
	"/":  arithmetic("/", runtime.Divide),
	"%":  arithmetic("%", runtime.Modulo),
	"**": arithmetic("**", runtime.Exponent),
	"^":  arithmetic("**", runtime.Exponent),
}

// replacements stand in for Expr's functions of the same names.
var replacements = map[string]function{
	"abs":    rounding("abs", func(r *big.Rat) *big.Rat { return r.Abs(r) }),
	"ceil":   rounding("ceil", ceil),
	"floor":  rounding("floor", floor),
	"round":  rounding("round", round),
	"int":    toInt,
	"float":  toFloat,
	"min":    aggregate("min", func(numbers []any) (any, error) { return slices.MinFunc(numbers, compareKeys), nil }),
	"max":    aggregate("max", func(numbers []any) (any, error) { return slices.MaxFunc(numbers, compareKeys), nil }),
	"mean":   aggregate("mean", mean),
	"median": aggregate("median", median),
	// Expr gives these three in another order each time.
	"keys":      listing("keys", func(key, _ any) any { return key }),
	"values":    listing("values", func(_, value any) any { return value }),
	"toPairs":   listing("toPairs", func(key, value any) any { return []any{key, value} }),
	"fromPairs": fromPairs,
	"fromJSON":  fromJSON,
}

// adapters prepare the first argument of Expr's functions of the same names.
var adapters = map[string]function{
	"len":    notNumber,
	"first":  notNumber,
	"last":   notNumber,
	"type":   toNearest,
	"log2":   toNearest,
	"toJSON": func(args ...any) (any, error) { return new(copier).copy(args[0], 0) },
	"string": func(args ...any) (any, error) {
		if isNumber(args[0]) {
			return Show(args[0]), nil
		}
		return args[0], nil
	},
}

// helpers are what else a rewritten expression calls.
var helpers = map[string]function{
	"clock":   func(...any) (any, error) { return &clock{}, nil },
	"tick":    func(args ...any) (any, error) { return nil, args[0].(*clock).tick() },
	"uniq":    func(args ...any) (any, error) { return args[0].(*clock).uniq(args[1]) },
	"unpack":  func(args ...any) (any, error) { return args[1].(*clock).unpack(args[0]), nil },
	"key":     func(args ...any) (any, error) { return Key(args[0]), nil },
	"isText":  func(args ...any) (any, error) { _, ok := args[0].(string); return ok, nil },
	"indexed": notNumber,
	"index":   func(args ...any) (any, error) { return index(args[0], args[1], false) },
	"get":     func(args ...any) (any, error) { return index(args[0], args[1], true) },
	"require": func(args ...any) (any, error) { return args[0], requireField(args[0], args[1], args[2].(string)) },
	"negate": func(args ...any) (any, error) {
		if isNumber(args[0]) {
			return calculate("-", 0, args[0])
		}
		return runtime.Negate(args[0]), nil
	},
	"sortBy": func(args ...any) (any, error) {
		items, ok := itemsOf(args[0])
		if !ok {
			return nil, fmt.Errorf("only a list can be sorted, not %s", describe(args[0]))
		}
		return sortBy(items, args[1].([]any), args[2])
	},
}

// exprFunction calls one of Expr's own functions.
func exprFunction(name string, args ...any) (any, error) {
	f := builtin.Builtins[builtin.Index[name]]
	switch {
	case f.Fast != nil:
		return f.Fast(args[0]), nil
	case f.Safe != nil:
		value, _, err := f.Safe(memoryBudget, args...)
		return value, err
	}
	return f.Func(args...)
}

// arithmetic leaves dates and durations to Expr.
func arithmetic[T any](operator string, otherwise func(a, b any) T) function {
	return func(args ...any) (any, error) {
		switch a, b := args[0], args[1]; {
		case isNumber(a) && isNumber(b):
			return calculate(operator, a, b)
		case Clash(a, b):
			return nil, misuse(fmt.Sprintf("it applies %s to %s and %s; convert one, with float(…) or string(…)", operator, describe(a), describe(b)))
		default:
			return otherwise(a, b), nil
		}
	}
}

func rounding(name string, apply func(*big.Rat) *big.Rat) function {
	return func(args ...any) (any, error) {
		if !isNumber(args[0]) {
			return exprFunction(name, args...)
		}
		r, err := exact(args[0])
		if err != nil {
			return nil, err
		}
		return fromExact(apply(r))
	}
}

func toFloat(args ...any) (any, error) {
	value := args[0]
	if _, ok := value.(string); ok {
		value = numberInText(value)
		if value == nil {
			return nil, misuse(describe(args[0]) + " is not a number")
		}
	} else if !isNumber(value) {
		return exprFunction("float", value)
	}
	return Key(value), nil
}

func toInt(args ...any) (any, error) {
	_, text := args[0].(string)
	if !text && !isNumber(args[0]) {
		return exprFunction("int", args...)
	}
	number, err := toFloat(args...)
	if err != nil {
		return nil, err
	}
	whole, err := rounding("int", truncate)(number)
	if err != nil {
		return nil, err
	} else if text && whole != number {
		return nil, misuse(describe(args[0]) + " is not a whole number; convert it with float(…)")
	} else if f, ok := smallWhole(whole); ok {
		return int(f), nil
	}
	return whole, nil
}

// aggregate makes a function of numbers, which may be given in lists.
func aggregate(name string, of func(numbers []any) (any, error)) function {
	return func(args ...any) (any, error) {
		flat, err := exprFunction("flatten", args)
		if err != nil {
			return nil, err
		}
		numbers := flat.([]any)
		if i := slices.IndexFunc(numbers, func(value any) bool { return Clash(value, 0) }); i >= 0 {
			return nil, misuse(fmt.Sprintf("%s needs numbers, not %s; convert it with float(…)", name, describe(numbers[i])))
		} else if len(numbers) == 0 || slices.ContainsFunc(numbers, func(value any) bool { return !isNumber(value) }) {
			return exprFunction(name, args...)
		}
		return of(numbers)
	}
}

func mean(numbers []any) (sum any, err error) {
	sum = 0
	for _, number := range numbers {
		if sum, err = calculate("+", sum, number); err != nil {
			return nil, err
		}
	}
	return calculate("/", sum, len(numbers))
}

func median(numbers []any) (any, error) {
	slices.SortFunc(numbers, compareKeys)
	return mean(numbers[(len(numbers)-1)/2 : len(numbers)/2+1])
}

func listing(name string, item func(key, value any) any) function {
	return func(args ...any) (any, error) {
		keys, values, ok := entriesOf(args[0])
		if !ok {
			return nil, fmt.Errorf("%s needs an object, not %s", name, describe(args[0]))
		}
		for i := range keys {
			keys[i] = item(keys[i], jsonvalue.Unpack(values[i]))
		}
		return keys, nil
	}
}

// fromPairs gives a plain object if every key is text.
func fromPairs(args ...any) (any, error) {
	pairs, ok := itemsOf(args[0])
	if !ok {
		return nil, fmt.Errorf("fromPairs needs a list, not %s", describe(args[0]))
	}
	byKey, byName := map[any]any{}, map[string]any{}
	for _, item := range pairs {
		pair, _ := itemsOf(item)
		if len(pair) != 2 || pair[0] != nil && !reflect.TypeOf(pair[0]).Comparable() {
			return nil, errors.New("fromPairs needs pairs of a plain key and a value, as in [['a', 1]]")
		}
		byKey[Key(pair[0])] = pair[1]
		if name, ok := pair[0].(string); ok {
			byName[name] = pair[1]
		}
	}
	if len(byName) == len(byKey) {
		return byName, nil
	}
	return byKey, nil
}

func fromJSON(args ...any) (value any, err error) {
	text, ok := args[0].(string)
	if !ok {
		return nil, fmt.Errorf("fromJSON needs text, not %s", describe(args[0]))
	}
	err = jsonvalue.Unmarshal([]byte(text), &value)
	return value, err
}

// notNumber stops Expr from taking a long number for the text that holds its digits.
func notNumber(args ...any) (any, error) {
	if isNumber(args[0]) {
		return nil, misuse(describe(args[0]) + " is no list, object or text; for its digits, use string(…)")
	}
	return args[0], nil
}

func toNearest(args ...any) (any, error) {
	if long, ok := args[0].(json.Number); ok {
		return nearest(long), nil
	}
	return args[0], nil
}

// index is from[key], or with orNil get(from, key).
func index(from, key any, orNil bool) (any, error) {
	if _, err := notNumber(from); err != nil {
		return nil, err
	}
	if reflect.ValueOf(from).Kind() == reflect.Map {
		if found, err := hasKey(from, key); err != nil || !found && (orNil || key == nil) {
			return nil, err
		}
		key = Key(key)
	} else if orNil {
		return exprFunction("get", from, key)
	}
	return runtime.Fetch(from, key), nil
}
