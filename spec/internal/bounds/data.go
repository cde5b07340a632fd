package bounds

import (
	"cmp"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// JSON refuses text that is nested too deeply. It leaves all other mistakes to the decoder.
func JSON[T string | []byte](text T) error {
	depth, line, quoted := 0, 1, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n':
			line, quoted = line+1, false
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[', c == '{':
			if depth++; depth > maxDepth {
				return fmt.Errorf("line %d is nested more than %d deep; flatten the data", line, maxDepth)
			}
		case c == ']', c == '}':
			depth--
		}
	}
	return nil
}

// YAML refuses a document that is nested too deeply, or whose aliases multiply it past the size of a value.
func YAML(root *yaml.Node) error {
	items := 0
	var walk func(node *yaml.Node, depth int) error
	walk = func(node *yaml.Node, depth int) error {
		// Keys are nodes too, so this is twice the limit of a value.
		if items++; items > 2*maxItems {
			return fmt.Errorf("with its aliases written out, it has more than %d items; use fewer aliases", maxItems)
		} else if depth > maxDepth+1 {
			return fmt.Errorf("line %d is nested more than %d deep; flatten the data", node.Line, maxDepth)
		}
		for _, child := range cmp.Or(node.Alias, node).Content {
			if err := walk(child, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	return walk(root, 0)
}
