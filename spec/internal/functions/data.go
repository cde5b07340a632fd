package functions

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	ctyyaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"go.yaml.in/yaml/v3"

	"github.com/preflight/preflight/spec/internal/bounds"
)

// jsonDecode adds to go-cty's the line of a mistake, and a limit on nesting.
var jsonDecode = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	text := args[0].AsString()
	if err := bounds.JSON(text); err != nil {
		return cty.NilVal, err
	} else if strings.TrimSpace(text) == "" {
		return cty.NilVal, errors.New("the text is empty")
	}
	if mistake, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		line := 1 + strings.Count(text[:max(0, mistake.Offset-1)], "\n")
		return cty.NilVal, fmt.Errorf("line %d is not JSON, which has no comments, trailing commas or NaN: %w", line, mistake)
	}
	return stdlib.JSONDecode(args[0])
}, cty.String)

// yamlDecode adds to go-cty's a limit on nesting and aliases, and keeps keys such as n and on, which YAML 1.1 takes for booleans.
var yamlDecode = define(cty.DynamicPseudoType, func(args []cty.Value) (cty.Value, error) {
	var root, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(args[0].AsString()))
	switch err := decoder.Decode(&root); {
	case errors.Is(err, io.EOF):
		return cty.NilVal, errors.New("the text is empty")
	case err != nil:
		return cty.NilVal, fmt.Errorf("%w; look for a tab, a no-break space or a missing quote", err)
	case !errors.Is(decoder.Decode(&second), io.EOF):
		return cty.NilVal, errors.New("there is more after the first document; keep one to a file")
	}
	if err := bounds.YAML(&root); err != nil {
		return cty.NilVal, err
	}
	if quoteKeys(&root) {
		text, err := yaml.Marshal(&root)
		if err != nil {
			return cty.NilVal, err
		}
		args = []cty.Value{cty.StringVal(string(text))}
	}
	return ctyyaml.YAMLDecodeFunc.Call(args)
}, cty.String)

var oldBoolean = regexp.MustCompile(`^(?i:y|n|yes|no|on|off)$`)

func quoteKeys(node *yaml.Node) (found bool) {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode && child.Style == 0 && oldBoolean.MatchString(child.Value) {
			child.Style, found = yaml.DoubleQuotedStyle, true
		} else if child.Tag == "!!merge" {
			child.Tag = "" // or it would be written out, and go-cty knows no such tag
		}
		found = quoteKeys(child) || found
	}
	return found
}
