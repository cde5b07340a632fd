package condition

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/preflight/preflight/spec/jsonvalue"
)

const (
	maxValueSize = 64 << 20
	maxDepth     = 1000
	itemSize     = 16 // what an item takes in memory, apart from its text
)

var (
	errTooLarge = fmt.Errorf("its value is over the limit of %d MiB; look for a value that is copied into itself", maxValueSize>>20)
	errTooDeep  = fmt.Errorf("its value is nested more than %d deep; look for a value that is copied into itself", maxDepth)
)

// Size is about how many bytes a JSON value takes.
func Size(value any) int {
	size := itemSize
	switch v := value.(type) {
	case string:
		size += len(v)
	case json.Number:
		size += len(v)
	case []any:
		for _, item := range v {
			size += Size(item)
		}
	case map[string]any:
		for key, item := range v {
			size += len(key) + Size(item)
		}
	}
	return size
}

// A copier makes JSON values of what expressions give, up to a [Size].
type copier struct{ size int }

func (c *copier) copy(value any, depth int) (_ any, err error) {
	text, _ := value.(string)
	c.size += itemSize + len(text)
	if c.size > maxValueSize {
		return nil, errTooLarge
	} else if depth > maxDepth {
		return nil, errTooDeep
	}
	switch v := value.(type) {
	case nil, bool:
		return value, nil
	case int:
		return Key(v), nil
	case json.Number:
		c.size += len(v)
		return value, nil
	case float64:
		if !math.IsInf(v, 0) && !math.IsNaN(v) {
			return value, nil
		}
	case string:
		if utf8.ValidString(v) {
			return value, nil
		}
	case []any:
		list := slices.Clone(v)
		for i := 0; i < len(list) && err == nil; i++ {
			list[i], err = c.copy(list[i], depth+1)
		}
		return orNull(list, list == nil), err
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			c.size += len(key)
			if object[key], err = c.copy(item, depth+1); err != nil {
				break
			}
		}
		return orNull(object, v == nil), err
	case map[any]any, map[any][]any: // from fromPairs and groupBy
		object, err := withTextKeys(v)
		if err != nil {
			return nil, err
		}
		return c.copy(object, depth)
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("its value cannot be written as JSON: %w", err)
	}
	c.size += len(encoded)
	var plain any
	err = jsonvalue.Unmarshal(encoded, &plain)
	return plain, err
}

func withTextKeys(groups any) (map[string]any, error) {
	keys, values, _ := entriesOf(groups)
	object := make(map[string]any, len(keys))
	for i, key := range keys {
		object[keyText(key)] = values[i]
		if len(object) <= i {
			return nil, fmt.Errorf("two of its keys would both be %q in JSON; convert the keys with string(…)", keyText(key))
		}
	}
	return object, nil
}

func orNull(value any, null bool) any {
	if null {
		return nil
	}
	return value
}

func itemsOf(list any) ([]any, bool) {
	if items, ok := list.([]any); ok {
		return items, true
	}
	v := reflect.ValueOf(list)
	if v.Kind() != reflect.Slice {
		return nil, false
	}
	items := make([]any, v.Len())
	for i := range items {
		items[i] = v.Index(i).Interface()
	}
	return items, true
}

// Show writes a value as JSON, for people. What JSON cannot hold, such as NaN, is written as Go prints it.
func Show(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// excerpt is [Show] without the items that begin past the first [shown] bytes.
// It never cuts a string, which could hide a secret from redaction.
func excerpt(value any) string { return string(appendExcerpt(nil, value)) }

func appendExcerpt(out []byte, value any) []byte {
	switch v := value.(type) {
	case []any:
		if len(v) > 0 {
			return appendItems(out, '[', ']', v, appendExcerpt)
		}
	case map[string]any:
		if len(v) > 0 {
			return appendItems(out, '{', '}', slices.Sorted(maps.Keys(v)), func(out []byte, key string) []byte {
				return appendExcerpt(append(out, Show(key)+":"...), v[key])
			})
		}
	case map[any]any, map[any][]any:
		if object, err := withTextKeys(v); err == nil {
			return appendExcerpt(out, object)
		}
	}
	return append(out, Show(value)...)
}

func appendItems[T any](out []byte, opening, closing byte, items []T, appendItem func([]byte, T) []byte) []byte {
	separator := opening
	for _, item := range items {
		out, separator = append(out, separator), ','
		if len(out) > shown {
			out = append(out, "…"...)
			break
		}
		out = appendItem(out, item)
	}
	return append(out, closing)
}
