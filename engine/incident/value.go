package incident

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// Traces are read as plain JSON values, since one field has several names and types among their writers.

// get returns the first of an object's fields that is not null.
func get(object any, names ...string) any {
	fields, _ := object.(map[string]any)
	for _, name := range names {
		if value := fields[name]; value != nil {
			return value
		}
	}
	return nil
}

func has(object any, name string) bool {
	fields, _ := object.(map[string]any)
	_, ok := fields[name]
	return ok
}

func getList(object any, names ...string) []any {
	items, _ := get(object, names...).([]any)
	return items
}

// getText is get for a string or a number.
func getText(object any, names ...string) string {
	value := get(object, names...)
	text, _ := value.(string)
	digits, _ := jsonvalue.NumberText(value)
	return cmp.Or(text, digits)
}

func getNumber(object any, names ...string) float64 {
	number, _ := strconv.ParseFloat(getText(object, names...), 64)
	return number
}

// getTime returns a date and time in nanoseconds. Without a zone, it is in UTC.
func getTime(object any, names ...string) float64 {
	text := strings.Replace(getText(object, names...), " ", "T", 1)
	for _, zone := range []string{"", "Z"} {
		if at, err := time.Parse(time.RFC3339, text+zone); err == nil {
			return float64(at.UnixNano())
		}
	}
	return 0
}

// decoded returns the value that a string holds as JSON, and anything else as it is.
func decoded(value any) any {
	var inner any
	if text, ok := value.(string); ok && spec.CheckDepth([]byte(text)) == nil && jsonvalue.Unmarshal([]byte(text), &inner) == nil {
		return inner
	}
	return value
}
