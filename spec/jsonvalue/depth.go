package jsonvalue

// Deeper reports whether a value's lists and objects are nested more than so many levels deep.
func Deeper(value any, levels int) bool {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			if levels == 0 || Deeper(item, levels-1) {
				return true
			}
		}
		return levels == 0
	case map[string]any:
		for _, item := range v {
			if levels == 0 || Deeper(item, levels-1) {
				return true
			}
		}
		return levels == 0
	}
	return false
}
