package restdoor

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// A shape is the schemas that may describe one value. It only guides the reading of text: the gateway validates.
type shape struct {
	root    map[string]any
	schemas []map[string]any
}

func shapeOf(schema *spec.Schema) shape {
	var s shape
	if schema != nil && jsonvalue.Unmarshal(schema.JSON, &s.root) == nil {
		s.add(s.root)
	}
	return s
}

// add takes in a schema with its references and branches.
func (s *shape) add(value any) {
	const most = 200 // a schema may refer to itself
	schema, ok := value.(map[string]any)
	if !ok || len(s.schemas) >= most {
		return
	}
	s.schemas = append(s.schemas, schema)
	if ref, ok := schema["$ref"].(string); ok {
		var target any = s.root
		for _, step := range strings.Split(ref, "/")[1:] {
			parent, _ := target.(map[string]any)
			target = parent[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
		s.add(target)
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		branches, _ := schema[keyword].([]any)
		for _, branch := range branches {
			s.add(branch)
		}
	}
}

func (s shape) field(name string) shape {
	inner := shape{root: s.root}
	for _, schema := range s.schemas {
		if properties, _ := schema["properties"].(map[string]any); properties[name] != nil {
			inner.add(properties[name])
		} else {
			inner.add(schema["additionalProperties"])
		}
	}
	return inner
}

func (s shape) item(i int) shape {
	inner := shape{root: s.root}
	for _, schema := range s.schemas {
		if prefix, _ := schema["prefixItems"].([]any); i < len(prefix) {
			inner.add(prefix[i])
		} else {
			inner.add(schema["items"])
		}
	}
	return inner
}

// types returns the types that are allowed. A list of choices allows a string only if the text is one of them.
func (s shape) types(text string) map[string]bool {
	types := map[string]bool{}
	for _, schema := range s.schemas {
		choices, _ := schema["enum"].([]any)
		if only, ok := schema["const"]; ok {
			choices = []any{only}
		}
		for _, choice := range choices {
			types[door.JSONType(choice)] = types[door.JSONType(choice)] || door.JSONType(choice) != "string" || choice == text
		}
		names, ok := schema["type"].([]any)
		if !ok {
			names = []any{schema["type"]}
		}
		for _, name := range names {
			if name, ok := name.(string); ok && choices == nil {
				types[strings.Replace(name, "integer", "number", 1)] = true
			}
		}
	}
	return types
}

// coerce reads what was sent as the schema's type. What does not fit stays text, for the gateway to refuse.
func (s shape) coerce(name string, n *node) (_ any, err error) {
	types := s.types("")
	listed := types["array"] || len(types) == 0
	switch {
	case n.fields != nil && n.texts != nil:
		return nil, conflict(name)
	case n.fields != nil && listed && n.items() != nil:
		return s.list(name, n.items())
	case n.fields != nil:
		object := map[string]any{}
		for _, field := range slices.Sorted(maps.Keys(n.fields)) {
			if object[field], err = s.field(field).coerce(name+"["+field+"]", n.fields[field]); err != nil {
				return nil, err
			}
		}
		return object, nil
	case len(n.texts) > 1 && listed:
		var items []*node
		for _, text := range n.texts {
			items = append(items, &node{texts: []string{text}})
		}
		return s.list(name, items)
	case slices.ContainsFunc(n.texts, func(text string) bool { return text != n.texts[0] }):
		return nil, conflict(name)
	}
	value, fits := s.scalar(n.texts[0])
	if !fits && types["array"] {
		return s.commaList(n.texts[0]), nil
	}
	return value, nil
}

// commaList reads OpenAPI's explode: false, as in ids=1,2. Text that can be one item is one.
func (s shape) commaList(text string) (items []any) {
	if item, fits := s.item(0).scalar(text); fits || len(s.item(0).types("")) == 0 {
		return []any{item}
	}
	for i, piece := range strings.SplitN(text, ",", mostParams) {
		item, _ := s.item(i).scalar(piece)
		items = append(items, item)
	}
	return items
}

func (s shape) list(name string, items []*node) (_ any, err error) {
	list := make([]any, len(items))
	for i, item := range items {
		if list[i], err = s.item(i).coerce(name+"["+strconv.Itoa(i)+"]", item); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (s shape) scalar(text string) (value any, fits bool) {
	types := s.types(text)
	parsed, isJSON := parseJSON(text)
	truth, notBool := strconv.ParseBool(text)
	switch {
	case types["string"]:
		return text, true
	case isJSON && types[door.JSONType(parsed)]:
		return parsed, true
	case notBool == nil && types["boolean"]:
		return truth, true
	case text != "":
	case types["null"]:
		return nil, true
	case types["array"]:
		return []any{}, true
	case types["object"]:
		return map[string]any{}, true
	}
	return text, false
}
