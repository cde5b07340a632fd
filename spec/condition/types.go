package condition

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/expr-lang/expr/types"
)

type kind int

const (
	anyKind kind = iota
	nullKind
	boolKind
	numberKind
	stringKind
	listKind
	objectKind
	groupsKind // what groupBy gives: each key has an elem
)

// A Type describes the values that a name can have. Nil stands for any value.
type Type struct {
	kind   kind
	elem   *Type
	key    *Type
	fields Fields
	// noun is what a field of this object, or this string, is called in a message.
	noun  string
	names []string
	rule  Strictness
	// never says, of a name that is known elsewhere, why it does not occur here. Of any other it says "".
	never func(name string) string
	// loose hides the type from Expr's checker, so that only its names are judged.
	loose bool
}

// Fields are the fields of an object, or the names in an expression's scope.
type Fields map[string]*Type

// Strictness says what to make of a name that a type does not list.
type Strictness int

const (
	// Closed makes it a mistake.
	Closed Strictness = iota
	// Typos makes it a mistake only if it is a near miss of a listed name.
	Typos
	// Invented is Typos for tools that an agent may make up. Some words of a listed name are a near miss too.
	Invented
	// Doubted makes it a warning.
	Doubted
)

// The plain types.
var (
	Bool   = &Type{kind: boolKind}
	Number = &Type{kind: numberKind}
	String = &Type{kind: stringKind}
	// Null gives way to any type that it is merged with.
	Null = &Type{kind: nullKind}
)

// List returns the type of a list.
func List(elem *Type) *Type { return &Type{kind: listKind, elem: elem} }

// Object returns the type of an object whose fields are called noun in messages.
func Object(noun string, fields Fields, rule Strictness) *Type {
	return &Type{kind: objectKind, noun: noun, fields: fields, rule: rule}
}

// Name returns the type of a string that is one of the names.
func Name(noun string, names []string, rule Strictness) *Type {
	return &Type{kind: stringKind, noun: noun, names: names, rule: rule}
}

// Never returns a closed [Name] that can say why some other names do not occur.
func Never(noun string, names []string, why func(name string) string) *Type {
	return &Type{kind: stringKind, noun: noun, names: append([]string{}, names...), never: why}
}

// Of returns the type of a JSON value, with the given rule for its objects.
func Of(value any, rule Strictness) *Type {
	switch v := value.(type) {
	case bool:
		return Bool
	case float64, json.Number:
		return Number
	case string:
		return String
	case []any:
		elem := Null
		for _, item := range v {
			elem = Merge(elem, Of(item, rule))
		}
		return List(elem)
	case map[string]any:
		fields := make(Fields, len(v))
		for name, field := range v {
			fields[name] = Of(field, rule)
		}
		return Object("field", fields, rule)
	}
	return Null
}

// Merge returns a type that has room for the values of both.
func Merge(a, b *Type) *Type {
	switch {
	case a == b || b == Null:
		return a
	case a == Null:
		return b
	case a == nil || b == nil || a.kind != b.kind:
		return nil
	case a.kind == listKind:
		return &Type{kind: listKind, elem: Merge(a.elem, b.elem), loose: a.loose || b.loose}
	case a.kind == objectKind:
		fields := maps.Clone(a.fields)
		for name, field := range b.fields {
			if other, ok := fields[name]; ok {
				field = Merge(other, field)
			}
			fields[name] = field
		}
		return &Type{kind: objectKind, noun: a.noun, fields: fields, rule: max(a.rule, b.rule), loose: a.loose || b.loose}
	case a.names != nil && b.names != nil:
		return Name(a.noun, slices.Concat(a.names, b.names), max(a.rule, b.rule))
	}
	return &Type{kind: a.kind}
}

// MergeAll is [Merge] for many types. Merging them in turn would copy the fields gathered so far at each step.
func MergeAll(all []*Type) *Type {
	all = slices.Compact(slices.DeleteFunc(slices.Clone(all), func(t *Type) bool { return t == Null }))
	switch {
	case len(all) == 0:
		return Null
	case len(all) == 1:
		return all[0]
	case slices.ContainsFunc(all, func(t *Type) bool { return t == nil || t.kind != all[0].kind }):
		return nil
	}
	merged := &Type{kind: all[0].kind, noun: all[0].noun}
	elems, fields := []*Type{}, map[string][]*Type{}
	for _, t := range all {
		merged.rule, merged.loose = max(merged.rule, t.rule), merged.loose || t.loose
		merged.names, elems = append(merged.names, t.names...), append(elems, t.elem)
		for name, field := range t.fields {
			fields[name] = append(fields[name], field)
		}
	}
	switch {
	case merged.kind == listKind:
		merged.elem = MergeAll(elems)
	case merged.kind == objectKind:
		merged.fields = make(Fields, len(fields))
		for name, found := range fields {
			merged.fields[name] = MergeAll(found)
		}
	case slices.ContainsFunc(all, func(t *Type) bool { return t.names == nil }):
		return &Type{kind: merged.kind}
	}
	return merged
}

// Names returns the type of an object that has t's field names, with values of any type.
func (t *Type) Names(noun string, rule Strictness) *Type {
	if t == nil || t.kind != objectKind {
		return nil
	}
	fields := make(Fields, len(t.fields))
	for name := range t.fields {
		fields[name] = nil
	}
	return Object(noun, fields, rule)
}

// Shape returns a type that has the field names of t at every depth, and says nothing else of their values.
// Its objects are closed, but for those that a schema leaves open.
func (t *Type) Shape(noun string) *Type {
	switch {
	case t == nil || t == Null:
		return t
	case t.kind == listKind:
		return &Type{kind: listKind, elem: t.elem.Shape(noun), loose: true}
	case t.kind != objectKind:
		return nil
	}
	shape := &Type{kind: objectKind, noun: noun, fields: make(Fields, len(t.fields)), loose: true}
	if t.rule == Typos {
		shape.rule = Typos
	}
	for name, field := range t.fields {
		shape.fields[name] = field.Shape(noun)
	}
	return shape
}

// FromSchema returns the type of the values that a JSON Schema allows.
func FromSchema(schema map[string]any) *Type {
	return (&schemaReader{root: schema}).read(schema, 0)
}

type schemaReader struct {
	root  map[string]any
	nodes int
}

func (r *schemaReader) read(node any, depth int) *Type {
	const deepest = 8 // a schema may refer to itself
	schema, _ := node.(map[string]any)
	const most = 20_000 // and references multiply; what is past this may be any value
	if r.nodes++; schema == nil || depth > deepest || r.nodes > most && depth > 1 {
		return nil
	}
	var found []*Type
	if ref, ok := schema["$ref"].(string); ok {
		var target any = r.root
		for _, step := range strings.Split(ref, "/")[1:] {
			parent, _ := target.(map[string]any)
			target = parent[step]
		}
		found = append(found, r.read(target, depth+1))
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		branches, _ := schema[keyword].([]any)
		for _, branch := range branches {
			// A branch that only constrains the listed properties adds no type of its own.
			if t := r.read(branch, depth+1); t != nil || schema["properties"] == nil {
				found = append(found, t)
			}
		}
	}
	for _, keyword := range []string{"then", "else"} {
		if t := r.read(schema[keyword], depth+1); t != nil && schema["properties"] != nil {
			found = append(found, t)
		}
	}
	names, ok := schema["type"].([]any)
	if !ok && (len(found) == 0 || schema["properties"] != nil) {
		names = []any{schema["type"]}
	}
	for _, name := range names {
		found = append(found, r.readType(name, schema, depth))
	}
	merged := Null
	for _, t := range found {
		merged = Merge(merged, t)
	}
	return merged
}

func (r *schemaReader) readType(name any, schema map[string]any, depth int) *Type {
	properties, _ := schema["properties"].(map[string]any)
	switch {
	case name == "null":
		return Null
	case name == "boolean":
		return Bool
	case name == "number", name == "integer":
		return Number
	case name == "array":
		return List(r.read(schema["items"], depth+1))
	case properties != nil:
		fields := make(Fields, len(properties))
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			fields[name] = r.read(properties[name], depth+1)
		}
		if extra, ok := schema["additionalProperties"]; ok && extra != false || schema["patternProperties"] != nil {
			return Object("field", fields, Typos)
		}
		return Object("field", fields, Closed)
	case name == "string":
		var names []string
		choices, _ := schema["enum"].([]any)
		for _, choice := range choices {
			if text, ok := choice.(string); ok {
				names = append(names, text)
			}
		}
		return Name("value", names, Doubted)
	}
	return nil
}

// forExpr translates the type for Expr's own checker, which judges operators.
// Field names are judged here, so its objects are open, and need only the fields that the expression mentions.
func (t *Type) forExpr(mentioned map[string]bool) types.Type {
	if t == nil || t.loose {
		return types.Any
	}
	switch t.kind {
	case boolKind:
		return types.Bool
	case numberKind:
		return types.Float64
	case stringKind:
		return types.String
	case listKind:
		return types.Array(t.elem.forExpr(mentioned))
	case objectKind:
		object := types.Map{types.Extra: types.Any}
		for name := range mentioned {
			if field, ok := t.fields[name]; ok {
				object[name] = field.forExpr(mentioned)
			}
		}
		return object
	}
	return types.Any
}

// Fields returns the names of an object's fields, or nil if it may have others too.
func (t *Type) Fields() []string {
	if t == nil || t.kind != objectKind || t.rule != Closed {
		return nil
	}
	return slices.AppendSeq([]string{}, maps.Keys(t.fields))
}
