package functions

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/preflight/preflight/spec/internal/bounds"
	"github.com/preflight/preflight/spec/internal/numbers"
)

// DecodeJSON reads JSON with its numbers exact, and refuses a repeated key. Its errors name the line.
func DecodeJSON(text string) (cty.Value, error) {
	if err := bounds.JSON(text); err != nil {
		return cty.NilVal, err
	} else if strings.TrimSpace(text) == "" {
		return cty.NilVal, errors.New("the text is empty")
	}
	r := jsonReader{json.NewDecoder(strings.NewReader(text)), text}
	if mistake, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
		return cty.NilVal, fmt.Errorf("line %d is not JSON, which has no comments, trailing commas or NaN: %w", r.lineAt(mistake.Offset), mistake)
	}
	r.tokens.UseNumber()
	return r.value()
}

// A jsonReader reads text that is known to be JSON, so taking a token cannot fail.
type jsonReader struct {
	tokens *json.Decoder
	text   string
}

func (r jsonReader) lineAt(offset int64) int {
	return 1 + strings.Count(r.text[:max(0, offset-1)], "\n")
}

func (r jsonReader) value() (cty.Value, error) {
	token, _ := r.tokens.Token()
	switch token := token.(type) {
	case string:
		return cty.StringVal(token), nil
	case bool:
		return cty.BoolVal(token), nil
	case json.Number:
		return numberOnLine(string(token), func() int { return r.lineAt(r.tokens.InputOffset()) })
	case json.Delim:
		if token == '[' {
			return r.list()
		}
		return r.object()
	}
	return cty.NullVal(cty.DynamicPseudoType), nil
}

func (r jsonReader) list() (cty.Value, error) {
	var items []cty.Value
	for r.tokens.More() {
		item, err := r.value()
		if err != nil {
			return cty.NilVal, err
		}
		items = append(items, item)
	}
	_, err := r.tokens.Token()
	return cty.TupleVal(items), err
}

func (r jsonReader) object() (_ cty.Value, err error) {
	fields, offsets := map[string]cty.Value{}, map[string]int64{}
	for r.tokens.More() {
		name, _ := r.value()
		key, at := name.AsString(), r.tokens.InputOffset()
		if first, again := offsets[key]; again {
			return cty.NilVal, repeatedKey(key, r.lineAt(at), r.lineAt(first))
		}
		offsets[key] = at
		if fields[key], err = r.value(); err != nil {
			return cty.NilVal, err
		}
	}
	_, err = r.tokens.Token()
	return cty.ObjectVal(fields), err
}

func repeatedKey(key string, line, first int) error {
	return fmt.Errorf("line %d repeats the key %q of line %d, and only one of its values could count; remove the other", line, key, first)
}

func numberOnLine(text string, line func() int) (cty.Value, error) {
	n, err := numbers.Parse(text)
	if err != nil {
		return cty.NilVal, fmt.Errorf("line %d: %w; put it in quotes", line(), err)
	}
	return n, nil
}
