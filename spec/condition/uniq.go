package condition

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// uniq stands in for Expr's, which compares every pair. This compares only items with one digest.
func (c *clock) uniq(list any) (any, error) {
	items, ok := itemsOf(list)
	if !ok {
		return nil, errors.New("uniq needs a list")
	}
	kept, alike := []any{}, map[string][]any{}
	for _, item := range items {
		if err := c.tick(); err != nil {
			return nil, err
		}
		var digest strings.Builder
		if err := c.digest(&digest, item); err != nil {
			return nil, err
		}
		repeats := func(other any) bool { same, _ := equal(item, other); return same }
		if key := digest.String(); !slices.ContainsFunc(alike[key], repeats) {
			alike[key], kept = append(alike[key], item), append(kept, item)
		}
	}
	return kept, nil
}

// digest writes a text that is the same for equal values.
func (c *clock) digest(out *strings.Builder, value any) error {
	switch v := Key(jsonvalue.Unpack(value)).(type) {
	case string:
		out.WriteString(strconv.Quote(v))
	case time.Time:
		fmt.Fprint(out, v.UnixNano())
	case float64:
		if v != 0 { // -0 equals 0
			fmt.Fprint(out, v)
		}
	case bool, fmt.Stringer: // long numbers, and durations
		fmt.Fprint(out, v)
	default:
		parts, isList := itemsOf(v)
		if !isList {
			keys, values, _ := entriesOf(v)
			parts = slices.Concat(keys, values)
		}
		for _, part := range parts {
			out.WriteByte('(')
			if err := c.digest(out, part); err != nil {
				return err
			}
			out.WriteByte(')')
		}
	}
	// A value that shares its parts can be far larger than memory.
	if out.Len() > 10*memoryBudget {
		return errors.New("memory budget exceeded")
	}
	return c.tick()
}
