package jsonvalue

import "encoding/json"

// Packed is a list or an object kept as its JSON text, which takes a fraction of the memory.
type Packed string

// MarshalJSON writes the value that p stands for.
func (p Packed) MarshalJSON() ([]byte, error) { return []byte(p), nil }

// Pack returns a list or an object as [Packed], and any other value as it is.
func Pack(value any) any {
	switch value.(type) {
	case []any, map[string]any:
		if text, err := json.Marshal(value); err == nil {
			return Packed(text)
		}
	}
	return value
}

// Unpack undoes [Pack].
func Unpack(value any) any {
	packed, is := value.(Packed)
	if !is {
		return value
	}
	var plain any
	_ = Unmarshal([]byte(packed), &plain) // it was made from valid JSON
	return plain
}
