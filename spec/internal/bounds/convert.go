package bounds

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/preflight/preflight/spec/internal/numbers"
)

// Convert is go-cty's conversion, but refuses endless numbers, and is linear in the length of a tuple.
func Convert(value cty.Value, want cty.Type) (cty.Value, error) {
	value, err := Prepare(value, want)
	if err != nil {
		return cty.NilVal, err
	}
	return convert.Convert(value, want)
}

// Prepare makes the collections that want asks for, because go-cty would compare the types of every pair of their items.
// It leaves what does not fit as it is, for go-cty to word the error. Its own is for an endless number.
func Prepare(value cty.Value, want cty.Type) (cty.Value, error) {
	kind := value.Type()
	mapping := kind.IsObjectType() || kind.IsMapType()
	switch {
	case want == cty.Number:
		return value, numbers.CheckSize(value)
	case !value.IsKnown() || value.IsNull() || !value.CanIterateElements() || value.LengthInt() == 0:
	case want.IsCollectionType() && want.IsMapType() == mapping:
		return prepareCollection(value, want)
	case want.IsObjectType() && mapping:
		return prepareObject(value, want)
	case want.IsTupleType() && !mapping && want.Length() == value.LengthInt():
		for i, item := range value.AsValueSlice() {
			if _, err := Prepare(item, want.TupleElementType(i)); err != nil {
				return cty.NilVal, err
			}
		}
	}
	return value, nil
}

func prepareObject(value cty.Value, want cty.Type) (_ cty.Value, err error) {
	fields := value.AsValueMap()
	for name, field := range fields {
		if !want.HasAttribute(name) {
			continue
		}
		if fields[name], err = Prepare(field, want.AttributeType(name)); err != nil {
			return cty.NilVal, err
		}
	}
	return cty.ObjectVal(fields), nil
}

func prepareCollection(value cty.Value, want cty.Type) (cty.Value, error) {
	items, elem := value.AsValueSlice(), want.ElementType()
	if elem == cty.DynamicPseudoType {
		elem = commonType(items)
	}
	if elem == cty.NilType || !value.IsWhollyKnown() {
		return value, nil
	}
	for i, item := range items {
		item, err := Prepare(item, elem)
		if err != nil {
			return cty.NilVal, err
		}
		var unfit error
		if items[i], unfit = convert.Convert(item, elem); unfit != nil || !items[i].Type().Equals(items[0].Type()) {
			items = nil
			break
		}
	}
	switch {
	case items == nil:
		return value, nil
	case want.IsListType():
		return cty.ListVal(items), nil
	case want.IsSetType():
		return cty.SetVal(items), nil
	}
	fields := make(map[string]cty.Value, len(items))
	for key := range value.Elements() {
		fields[key.AsString()] = items[len(fields)]
	}
	return cty.MapVal(fields), nil
}

func commonType(items []cty.Value) cty.Type {
	var kinds []cty.Type
	for _, item := range items {
		if !slices.ContainsFunc(kinds, item.Type().Equals) {
			kinds = append(kinds, item.Type())
		}
	}
	common, _ := convert.UnifyUnsafe(kinds)
	return common
}
