package bounds

import "fmt"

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
			if depth++; depth > MaxDepth {
				return fmt.Errorf("line %d is nested more than %d deep; flatten the data", line, MaxDepth)
			}
		case c == ']', c == '}':
			depth--
		}
	}
	return nil
}
