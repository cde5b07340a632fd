package functions

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"

	"github.com/preflight/preflight/spec/internal/bounds"
)

// decodeYAML reads one document with the types of YAML 1.2, and refuses a repeated key. Its errors name the line.
func decodeYAML(text string) (cty.Value, error) {
	var root, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(yamlVersion.ReplaceAllString(text, "${1}1.1")))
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
	return yamlReader{}.value(root.Content[0])
}

// yamlVersion finds a directive that the parser would refuse, though it reads that version's syntax.
var yamlVersion = regexp.MustCompile(`\A((?:#.*\n|\n)*%YAML +)1\.2`)

// A yamlReader holds the values of the anchors that it has read.
type yamlReader map[*yaml.Node]cty.Value

func (r yamlReader) value(node *yaml.Node) (value cty.Value, err error) {
	node = cmp.Or(node.Alias, node)
	if known, ok := r[node]; ok {
		return known, nil
	}
	switch node.Kind {
	case yaml.MappingNode:
		value, err = r.mapping(node)
	case yaml.SequenceNode:
		value, err = r.sequence(node)
	default:
		value, err = yamlScalar(node)
	}
	if node.Anchor != "" {
		r[node] = value
	}
	return value, err
}

func (r yamlReader) sequence(node *yaml.Node) (_ cty.Value, err error) {
	items := make([]cty.Value, len(node.Content))
	for i, item := range node.Content {
		if items[i], err = r.value(item); err != nil {
			return cty.NilVal, err
		}
	}
	return cty.TupleVal(items), nil
}

func (r yamlReader) mapping(node *yaml.Node) (cty.Value, error) {
	fields, lines := map[string]cty.Value{}, map[string]int{}
	for i := 0; i < len(node.Content); i += 2 {
		key, line := cmp.Or(node.Content[i].Alias, node.Content[i]), node.Content[i].Line
		name := cty.NormalizeString(key.Value)
		if key.Kind != yaml.ScalarNode {
			return cty.NilVal, fmt.Errorf("line %d has a list or a mapping as a key; put it in quotes", line)
		} else if first, again := lines[name]; again {
			return cty.NilVal, repeatedKey(name, line, first)
		}
		lines[name] = line
		value, err := r.value(node.Content[i+1])
		if err != nil {
			return cty.NilVal, err
		} else if key.Tag != "!!merge" {
			fields[name] = value
		} else if !mergeInto(fields, value) {
			return cty.NilVal, fmt.Errorf("line %d merges what is not a mapping; write <<: *name or <<: [*first, *second]", line)
		}
	}
	return cty.ObjectVal(fields), nil
}

// mergeInto adds the fields that are not there yet, so that a mapping's own keys win, and then the first merged.
func mergeInto(fields map[string]cty.Value, merged cty.Value) bool {
	sources := []cty.Value{merged}
	if merged.Type().IsTupleType() {
		sources = merged.AsValueSlice()
	}
	for _, source := range sources {
		if !source.Type().IsObjectType() {
			return false
		}
		for name, value := range source.AsValueMap() {
			if _, set := fields[name]; !set {
				fields[name] = value
			}
		}
	}
	return true
}

var (
	// A leading zero, or a plus before an integer, is part of a postcode or a telephone number, and a number would lose it.
	yamlDecimal = regexp.MustCompile(`^(?:-?(?:0|[1-9]\d*)|[-+]?(?:(?:0|[1-9]\d*)\.\d*|\.\d+))(?:[eE][-+]?\d+)?$`)
	yamlBased   = regexp.MustCompile(`^0(?:o[0-7]+|x[\da-fA-F]+)$`)
)

// yamlScalar types the text itself, as the parser's own types come from YAML 1.1 and round long numbers.
func yamlScalar(node *yaml.Node) (cty.Value, error) {
	text, line := node.Value, func() int { return node.Line }
	if node.Style&yaml.TaggedStyle != 0 {
		switch node.Tag {
		case "!!str", "!!timestamp", "!!binary":
			return cty.StringVal(text), nil
		case "!!int", "!!float":
			if !yamlBased.MatchString(text) {
				return numberOnLine(text, line)
			}
		case "!!bool", "!!null":
		default:
			return cty.NilVal, fmt.Errorf("line %d has the tag %s, which means nothing here; remove it", node.Line, node.Tag)
		}
	} else if node.Style != 0 {
		return cty.StringVal(text), nil
	}
	switch text {
	case "", "~", "null", "Null", "NULL":
		return cty.NullVal(cty.DynamicPseudoType), nil
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return cty.BoolVal(strings.EqualFold(text, "true")), nil
	case ".inf", ".Inf", ".INF", "-.inf", "-.Inf", "-.INF", "+.inf", "+.Inf", "+.INF", ".nan", ".NaN", ".NAN":
		return cty.NilVal, fmt.Errorf("line %d has %s, which JSON cannot hold; use a number or null", node.Line, text)
	}
	if yamlDecimal.MatchString(text) {
		return numberOnLine(text, line)
	} else if yamlBased.MatchString(text) && len(text) <= len("0x")+16 { // a longer one is a hash or an address
		n, err := strconv.ParseUint(text, 0, 64)
		return cty.NumberUIntVal(n), err
	} else if node.Style != 0 {
		return cty.NilVal, fmt.Errorf("line %d: %q is no %s; remove the tag", node.Line, text, node.Tag)
	}
	return cty.StringVal(text), nil
}
