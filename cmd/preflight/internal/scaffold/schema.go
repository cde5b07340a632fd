package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"
)

// arguments gathers a tool's arguments from an operation's parameters and body.
type arguments struct {
	properties map[string]any
	required   []any
}

func (a *arguments) add(name string, schema any, required bool) {
	if a.properties[name] = schema; required && !slices.Contains(a.required, any(name)) {
		a.required = append(a.required, name)
	}
}

// addPath adds an argument for each placeholder, and returns the path with their names.
// A placeholder's name is never sent, so it is the one to change when another argument has it.
func (a *arguments) addPath(template string, schemas map[string]any) string {
	others := a.required
	a.required = nil // the path's come first, as they name what is acted on
	renamed := pathParam.ReplaceAllStringFunc(template, func(placeholder string) string {
		written := strings.Trim(placeholder, "{}")
		name := written
		for a.properties[name] != nil {
			name = "path_" + name
		}
		a.add(name, cmp.Or(schemas[written], any(map[string]any{"type": "string"})), true)
		return "{" + name + "}"
	})
	a.required = append(a.required, others...)
	return renamed
}

// merge adds an object's fields. Those of its alternatives are optional, and of any type.
func (a *arguments) merge(schema map[string]any) {
	for _, alternative := range slices.Concat(listIn(schema["oneOf"]), listIn(schema["anyOf"])) {
		other := arguments{properties: map[string]any{}}
		other.merge(objectIn(alternative))
		for name := range other.properties {
			if a.properties[name] == nil {
				a.add(name, map[string]any{}, false)
			}
		}
	}
	for _, part := range listIn(schema["allOf"]) {
		a.merge(objectIn(part))
	}
	maps.Copy(a.properties, objectIn(schema["properties"]))
	for _, item := range listIn(schema["required"]) {
		if name, _ := item.(string); a.properties[name] != nil {
			a.add(name, a.properties[name], true)
		}
	}
}

// schemas turns OpenAPI's schemas into one tool's self-contained JSON Schema.
type schemas struct {
	root    any
	inlined map[string]bool
	names   map[string]string // in defs, by $ref
	defs    map[string]any
}

func newSchemas(root any) *schemas {
	return &schemas{root, map[string]bool{}, map[string]string{}, map[string]any{}}
}

// The keywords that are kept, by what they hold. The rest are OpenAPI's own, or examples.
var (
	holdsData = strings.Fields(`type description format enum const default required minimum maximum exclusiveMinimum exclusiveMaximum
		multipleOf minLength maxLength pattern minItems maxItems uniqueItems minProperties maxProperties dependentRequired`)
	holdsSchema  = strings.Fields("items additionalProperties not if then else contains propertyNames")
	holdsSchemas = strings.Fields("allOf anyOf oneOf prefixItems")
)

func (s *schemas) convert(node any) any {
	if always, ok := node.(bool); ok {
		return always
	}
	from, to := objectIn(node), map[string]any{}
	if ref, ok := from["$ref"].(string); ok {
		return s.follow(ref)
	}
	for _, keyword := range slices.Sorted(maps.Keys(from)) {
		switch value := from[keyword]; {
		case slices.Contains(holdsData, keyword):
			to[keyword] = value
		case keyword == "additionalProperties" && from["patternProperties"] != nil: // it would refuse what they allow
		case slices.Contains(holdsSchema, keyword):
			to[keyword] = s.convert(value)
		case slices.Contains(holdsSchemas, keyword):
			var parts []any
			for _, part := range listIn(value) {
				parts = append(parts, s.convert(part))
			}
			to[keyword] = parts
		}
	}
	s.properties(objectIn(from["properties"]), to)
	modernize(to)
	if from["nullable"] != true {
		return to
	} else if kind, ok := to["type"].(string); ok && to["enum"] == nil && to["allOf"] == nil {
		to["type"] = []any{kind, "null"}
		return to
	}
	return map[string]any{"anyOf": []any{to, map[string]any{"type": "null"}}}
}

// properties leaves out those that only an answer has.
func (s *schemas) properties(from, to map[string]any) {
	kept, required := map[string]any{}, slices.Clone(listIn(to["required"]))
	for _, name := range slices.Sorted(maps.Keys(from)) {
		field := objectIn(from[name])
		if ref, ok := field["$ref"].(string); ok {
			field = objectIn(s.target(ref))
		}
		if field["readOnly"] == true {
			required = slices.DeleteFunc(required, func(item any) bool { return item == name })
		} else {
			kept[name] = s.convert(from[name])
		}
	}
	if delete(to, "required"); len(required) > 0 {
		to["required"] = required
	}
	if len(kept) > 0 {
		to["properties"] = kept
	}
}

// modernize rewrites OpenAPI 3.0's bounds, and drops a pattern that Go cannot match.
func modernize(schema map[string]any) {
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if on, old := schema[exclusive].(bool); old {
			if delete(schema, exclusive); on && schema[bound] != nil {
				schema[exclusive] = schema[bound]
				delete(schema, bound)
			}
		}
	}
	if pattern, ok := schema["pattern"].(string); ok {
		if _, err := regexp.Compile(pattern); err != nil {
			delete(schema, "pattern")
		}
	}
}

// follow writes a target in place once, and after that in $defs, which ends recursion and bounds the size.
func (s *schemas) follow(ref string) any {
	if !s.inlined[ref] {
		s.inlined[ref] = true
		return s.convert(s.target(ref))
	}
	if s.names[ref] == "" {
		base := unfit.ReplaceAllString(path.Base(ref), "_")
		name := base
		for n := 2; s.defs[name] != nil; n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
		s.names[ref], s.defs[name] = name, true
		s.defs[name] = s.convert(s.target(ref))
	}
	return map[string]any{"$ref": "#/$defs/" + s.names[ref]}
}

// resolve returns the object that a node is or refers to.
func (s *schemas) resolve(node any) map[string]any {
	for seen := map[string]bool{}; ; {
		ref, ok := objectIn(node)["$ref"].(string)
		if !ok || seen[ref] {
			return objectIn(node)
		}
		seen[ref], node = true, s.target(ref)
	}
}

// target returns nil, which allows any value, for a $ref that is not a JSON pointer.
func (s *schemas) target(ref string) any {
	fragment, _ := url.PathUnescape(strings.TrimPrefix(ref, "#"))
	pointer, err := jsonpointer.New(fragment)
	if err != nil {
		return nil
	}
	target, _, _ := pointer.Get(s.root)
	return target
}
