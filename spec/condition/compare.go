package condition

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/expr-lang/expr/vm/runtime"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// A misuse is an error that says its own cause and fix.
type misuse string

func (m misuse) Error() string { return string(m) }

// describe names a value in a message. It leaves a long text out, since cutting one could hide a secret from redaction.
func describe(value any) string {
	const longest = 200
	switch v := value.(type) {
	case nil:
		return "nil"
	case bool:
		return "the boolean " + Show(v)
	case string:
		if len(v) > longest {
			return fmt.Sprintf("a text of %d bytes", len(v))
		}
		return "the text " + Show(v)
	}
	if isNumber(value) {
		return "the number " + Show(value)
	} else if _, ok := itemsOf(value); ok {
		return "a list"
	} else if reflect.TypeOf(value).Kind() == reflect.Map {
		return "an object"
	}
	return fmt.Sprint(value)
}

// Clash reports whether comparing the two values is an error: one is text, and the other a number or a boolean.
func Clash(a, b any) bool {
	if _, ok := a.(string); !ok {
		a, b = b, a
	}
	_, text := a.(string)
	_, boolean := b.(bool)
	return text && (boolean || isNumber(b))
}

func clashError(a, b any) error {
	fix := "convert one side, with float(…) or string(…)"
	if !isNumber(a) && !isNumber(b) {
		fix = "compare text with text, as in x == 'true'"
	}
	return misuse(fmt.Sprintf("it compares %s with %s; %s", describe(a), describe(b), fix))
}

// equal compares lists and objects item by item. A clash inside them is an error only if nothing else tells them apart.
func equal(a, b any) (bool, error) {
	a, b = jsonvalue.Unpack(a), jsonvalue.Unpack(b)
	switch {
	case a == nil || b == nil:
		return runtime.IsNil(a) && runtime.IsNil(b), nil
	case Clash(a, b):
		return false, clashError(a, b)
	case isNumber(a) && isNumber(b):
		return Key(a) == Key(b), nil
	}
	if text, ok := a.(string); ok {
		return text == b, nil
	}
	xs, ys, ok := pairUp(a, b)
	if !ok {
		return runtime.Equal(a, b), nil
	} else if len(xs) != len(ys) {
		return false, nil
	}
	var clash error
	for i := range xs {
		same, err := equal(xs[i], ys[i])
		if !same && err == nil {
			return false, nil
		}
		clash = cmp.Or(clash, err)
	}
	return clash == nil, clash
}

// pairUp returns what there is to compare in two lists, or in two objects.
func pairUp(a, b any) (xs, ys []any, ok bool) {
	if xs, ok = itemsOf(a); ok {
		ys, ok = itemsOf(b)
		return xs, ys, ok
	}
	keysA, valuesA, okA := entriesOf(a)
	keysB, valuesB, okB := entriesOf(b)
	return append(keysA, valuesA...), append(keysB, valuesB...), okA && okB
}

// entriesOf returns an object's keys in order, and their values.
func entriesOf(object any) (keys, values []any, ok bool) {
	v := reflect.ValueOf(object)
	if v.Kind() != reflect.Map {
		return nil, nil, false
	}
	sorted := v.MapKeys()
	slices.SortFunc(sorted, func(a, b reflect.Value) int { return compareKeys(a.Interface(), b.Interface()) })
	keys, values = make([]any, len(sorted)), make([]any, len(sorted))
	for i, key := range sorted {
		keys[i], values[i] = key.Interface(), v.MapIndex(key).Interface()
	}
	return keys, values, true
}

// compareKeys puts numbers first.
func compareKeys(a, b any) int {
	switch x, y := isNumber(a), isNumber(b); {
	case x && y:
		order, _ := compareNumbers(a, b)
		return order
	case x:
		return -1
	case y:
		return 1
	}
	return strings.Compare(keyText(a), keyText(b))
}

// keyText is a key as JSON has it.
func keyText(key any) string {
	if text, ok := key.(string); ok {
		return text
	}
	return Show(key)
}

// contains is the in operator. A clash is an error unless the value is found.
func contains(value, collection any) (bool, error) {
	items, ok := itemsOf(collection)
	switch {
	case collection == nil:
		return false, nil
	case !ok && reflect.TypeOf(collection).Kind() == reflect.Map:
		return hasKey(collection, value)
	case !ok:
		return false, misuse(fmt.Sprintf("in needs a list or an object, not %s; to search a text, use contains", describe(collection)))
	}
	var clash error
	for _, item := range items {
		same, err := equal(value, item)
		if same {
			return true, nil
		}
		clash = cmp.Or(clash, err)
	}
	return false, clash
}

func hasKey(object, key any) (bool, error) {
	if fields, ok := object.(map[string]any); ok {
		name, isText := key.(string)
		if Clash(key, "") {
			return false, misuse(fmt.Sprintf("it looks for %s among an object's keys, which are text; convert it with string(…)", describe(key)))
		}
		_, found := fields[name]
		return found && isText, nil
	}
	if runtime.In(Key(key), object) {
		return true, nil
	}
	for other := range reflect.ValueOf(object).Seq() {
		if Clash(key, other.Interface()) {
			keys, _, _ := entriesOf(object) // in order, so that the message is always the same
			return contains(key, keys)
		}
	}
	return false, nil
}

// compare orders two values. Texts are in the order of their bytes.
func compare(a, b any) (int, error) {
	switch {
	case isNumber(a) && isNumber(b):
		return compareNumbers(a, b)
	case Clash(a, b):
		return 0, clashError(a, b)
	case a == nil || b == nil:
		return 0, fmt.Errorf("it cannot order %s and %s", describe(a), describe(b))
	case runtime.Less(a, b):
		return -1, nil
	case runtime.More(a, b):
		return 1, nil
	}
	return 0, nil
}

// ordering makes one of < <= > >=.
func ordering(holds func(order int) bool) function {
	return func(args ...any) (any, error) {
		if numberInText(args[0]) != nil && numberInText(args[1]) != nil {
			return nil, textOrderError(args[0], args[1])
		}
		order, err := compare(args[0], args[1])
		return holds(order), err
	}
}

func numberInText(value any) any {
	text, _ := value.(string)
	number, _ := numberIn(text)
	return number
}

func textOrderError(a, b any) error {
	return misuse(fmt.Sprintf("it orders %s and %s, which read as numbers but would be ordered letter by letter; convert both with float(…)", describe(a), describe(b)))
}

// sortBy orders items by their keys. Texts that read as numbers are an error only where their
// two orders differ, because sorting ids of one length is a common way to compare sets.
func sortBy(items, keys []any, direction any) (sorted []any, err error) {
	sign, ok := map[any]int{"asc": 1, "desc": -1}[direction]
	if !ok {
		return nil, misuse(fmt.Sprintf("the order of a sort is 'asc' or 'desc', not %s", describe(direction)))
	}
	places := make([]int, len(items))
	for i := range places {
		places[i] = i
	}
	slices.SortStableFunc(places, func(i, j int) int {
		order, failed := compare(keys[i], keys[j])
		err = cmp.Or(err, failed)
		return sign * order
	})
	var previous any
	sorted = make([]any, len(items))
	for i, place := range places {
		sorted[i] = items[place]
		if number := numberInText(keys[place]); number != nil {
			if previous != nil && sign*compareKeys(numberInText(previous), number) > 0 {
				return nil, cmp.Or(err, textOrderError(previous, keys[place]))
			}
			previous = keys[place]
		}
	}
	return sorted, err
}
