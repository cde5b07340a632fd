package clidoor

import (
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"

	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// A schema is the JSON Schemas that may describe one value. It only guides the reading of text: the gateway validates.
type schema struct {
	root     any
	branches []map[string]any
}

func schemaOf(tool *spec.Tool) (s schema) {
	_ = jsonvalue.Unmarshal(tool.Input.JSON, &s.root) // the loader wrote it
	s.add(s.root)
	return s
}

func (s *schema) add(value any) {
	const most = 200 // a schema may refer to itself
	branch, ok := value.(map[string]any)
	if !ok || len(s.branches) >= most {
		return
	}
	s.branches = append(s.branches, branch)
	if ref, ok := branch["$ref"].(string); ok {
		if pointer, err := jsonpointer.New(strings.TrimPrefix(ref, "#")); err == nil {
			target, _, _ := pointer.Get(s.root)
			s.add(target)
		}
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		others, _ := branch[keyword].([]any)
		for _, other := range others {
			s.add(other)
		}
	}
}

func (s schema) field(name string) schema {
	inner := schema{root: s.root}
	for _, branch := range s.branches {
		properties, _ := branch["properties"].(map[string]any)
		inner.add(properties[name])
	}
	return inner
}

func (s schema) items() schema {
	inner := schema{root: s.root}
	for _, branch := range s.branches {
		inner.add(branch["items"])
	}
	return inner
}

func (s schema) allows(kind string) bool {
	return slices.ContainsFunc(s.branches, func(branch map[string]any) bool {
		kinds, _ := branch["type"].([]any)
		choices, _ := branch["enum"].([]any)
		return branch["type"] == kind || slices.Contains(kinds, any(kind)) || slices.ContainsFunc(choices, func(choice any) bool { return door.JSONType(choice) == kind })
	})
}

// read returns the text as the schema's type. What does not fit stays text, for the gateway to refuse.
func (s schema) read(text string) any {
	var value any
	if s.allows("string") || jsonvalue.Unmarshal([]byte(text), &value) != nil {
		return text
	}
	if kind := door.JSONType(value); s.allows(kind) || kind == "number" && s.allows("integer") {
		return value
	}
	return text
}
