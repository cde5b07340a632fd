package scaffold

import (
	"cmp"
	"encoding/json"

	"github.com/getkin/kin-openapi/openapi3"
	"go.yaml.in/yaml/v3"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// exactValue returns a document as a JSON value. Its numbers come from the text,
// because the library rounds them, and an enum of long ids would then refuse those ids.
func exactValue(doc *openapi3.T, text []byte) (root any, err error) {
	if json.Valid(text) {
		err = jsonvalue.Unmarshal(text, &root)
		return root, err
	}
	data, err := json.Marshal(doc)
	if err != nil {
		return nil, err
	}
	var written yaml.Node
	if err = cmp.Or(jsonvalue.Unmarshal(data, &root), yaml.Unmarshal(text, &written)); err != nil {
		return nil, err
	}
	return withNumbersOf(written.Content[0], root), nil
}

func withNumbersOf(node *yaml.Node, value any) any {
	node = cmp.Or(node.Alias, node)
	switch v := value.(type) {
	case float64, json.Number:
		var number json.Number
		if json.Unmarshal([]byte(node.Value), &number) == nil && number != "" {
			return jsonvalue.Number(string(number))
		}
	case []any:
		for i := range min(len(v), len(node.Content)) {
			v[i] = withNumbersOf(node.Content[i], v[i])
		}
	case map[string]any:
		var fields map[string]yaml.Node // with merges applied
		_ = node.Decode(&fields)
		for name, field := range fields {
			if item, ok := v[name]; ok {
				v[name] = withNumbersOf(&field, item)
			}
		}
	}
	return value
}
