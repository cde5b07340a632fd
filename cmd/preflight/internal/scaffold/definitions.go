package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// FromDefinitions drafts simulated tools from the JSON that an agent sends its model: OpenAI's tools,
// for chat or responses, its older functions, or Anthropic's tools. The list may be inside a request.
func FromDefinitions(r io.Reader) (*Draft, error) {
	list, err := readDefinitions(r)
	if err != nil {
		return nil, err
	}
	d, names := &Draft{}, ToolNames{}
	for i, item := range list {
		tool, err := definedTool(objectIn(item))
		if err != nil {
			d.Skipped = append(d.Skipped, fmt.Sprintf("definition %d: %v", i+1, err))
			continue
		}
		names.Reserve(tool.name)
		d.Tools = append(d.Tools, tool)
	}
	for i := range d.Tools {
		tool := &d.Tools[i]
		if name := names.Claim(tool.name); name != tool.name {
			tool.notes = append(tool.notes, fmt.Sprintf("It was defined as %s: have the agent call it by its name here.", spec.Literal(tool.name)))
			tool.name = name
		}
	}
	return d, nil
}

func readDefinitions(r io.Reader) ([]any, error) {
	data, err := readDocument(r)
	if err != nil {
		return nil, err
	}
	var root any
	if err := jsonvalue.Unmarshal(data, &root); err != nil {
		return nil, fmt.Errorf("it is not JSON (%w); save the list of tools as the model gets it", err)
	}
	request := objectIn(root)
	if request["openapi"] != nil {
		return nil, errors.New("it is an OpenAPI document; read it with --openapi")
	}
	list := slices.Concat(listIn(root), listIn(request["tools"]), listIn(request["functions"]))
	if len(list) == 0 {
		return nil, errors.New(`it holds no tool definitions; give a JSON list of them, bare or under "tools" or "functions"`)
	}
	return list, nil
}

func definedTool(definition map[string]any) (Tool, error) {
	if inner := objectIn(definition["function"]); inner != nil {
		definition = inner
	}
	var t Tool
	t.name, _ = definition["name"].(string)
	t.description, _ = definition["description"].(string)
	kind, _ := definition["type"].(string)
	schema := cmp.Or(definition["parameters"], definition["input_schema"], definition["inputSchema"])
	switch t.schema = objectIn(schema); {
	case schema == nil && kind != "" && kind != "function":
		return t, fmt.Errorf("its type is %s, which is not a function with JSON arguments", spec.Literal(kind))
	case t.name == "":
		return t, errors.New("it has no name")
	case schema == nil:
		t.schema = map[string]any{}
	case t.schema == nil:
		return t, fmt.Errorf("the parameters of %s are not a JSON Schema object", spec.Literal(t.name))
	}
	t.schema["type"] = cmp.Or(t.schema["type"], any("object"))
	modernizeAll(t.schema)
	t.effect, t.why = spec.Write, "its name does not sound like a read"
	if readLike.MatchString(t.name) {
		t.effect, t.why = spec.Read, "its name sounds like a read"
	}
	return t, nil
}

var readLike = regexp.MustCompile(`^(?i:get|list|search|find|read|fetch|look_?up|describe)($|[^a-z])`)

// modernizeAll applies modernize to a schema and to every schema in it.
func modernizeAll(node any) {
	for _, item := range listIn(node) {
		modernizeAll(item)
	}
	schema := objectIn(node)
	modernize(schema)
	for keyword, value := range schema {
		if slices.Contains(holdsSchema, keyword) || slices.Contains(holdsSchemas, keyword) {
			modernizeAll(value)
		} else if keyword == "properties" || keyword == "$defs" || keyword == "definitions" {
			for _, named := range objectIn(value) {
				modernizeAll(named)
			}
		}
	}
}

// A Definition is a function as a model is told of it.
type Definition struct {
	Description string
	Schema      map[string]any
}

// Definitions returns the functions in a list of a model's tools, by name.
func Definitions(list []any) map[string]Definition {
	all := map[string]Definition{}
	for _, item := range list {
		if tool, err := definedTool(objectIn(item)); err == nil {
			all[tool.name] = Definition{tool.description, tool.schema}
		}
	}
	return all
}
