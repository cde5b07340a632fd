package spec

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/preflight/preflight/spec/internal/bounds"
	"github.com/preflight/preflight/spec/internal/functions"
	"github.com/preflight/preflight/spec/internal/numbers"
)

// The getters here read one attribute of a block. Each reports its own
// mistakes and then returns its default, so that decoding goes on and finds the rest.

// value evaluates an attribute. Null counts as absent, as in Terraform.
func (b *block) value(name string) (cty.Value, bool) {
	b.attrs = append(b.attrs, name)
	attr := b.syntax.Body.Attributes[name]
	if attr == nil {
		return cty.NilVal, false
	}
	value := b.evaluate(attr.Expr, b.ctx)
	if value.IsNull() && slices.Contains(b.required, name) {
		b.fail(attr.Expr.Range(), name+" is null", "It is required: give it a value.")
	}
	return value, value.IsWhollyKnown() && !value.IsNull()
}

func (b *block) typed(name string, want cty.Type, example string) (cty.Value, bool) {
	value, ok := b.value(name)
	if !ok {
		return value, false
	}
	value, err := bounds.Convert(value, want)
	if errors.Is(err, numbers.ErrEndless) {
		b.fail(b.place(name), name+" is out of range", "It would have more than %d digits.", numbers.MaxDigits)
	} else if err != nil {
		b.fail(b.place(name), fmt.Sprintf("%s must be a %s", name, want.FriendlyName()), "For example: %s = %s", name, example)
	}
	return value, err == nil
}

func (b *block) text(name string) string {
	if value, ok := b.typed(name, cty.String, `"text"`); ok {
		return value.AsString()
	}
	return ""
}

func (b *block) flag(name string, otherwise bool) bool {
	if value, ok := b.typed(name, cty.Bool, "true"); ok {
		return value.True()
	}
	return otherwise
}

func (b *block) number(name string) (float64, bool) {
	value, ok := b.typed(name, cty.Number, "1")
	if !ok {
		return 0, false
	}
	n, _ := value.AsBigFloat().Float64()
	return max(-math.MaxFloat64, min(n, math.MaxFloat64)), true
}

func (b *block) count(name string, otherwise, least, most int) int {
	if n, ok := b.number(name); ok && b.whole(b.place(name), name, n, least, most) {
		return int(n)
	}
	return otherwise
}

func (l *loader) whole(at hcl.Range, name string, value any, least, most int) bool {
	n, ok := value.(float64)
	ok = ok && n == math.Trunc(n) && n >= float64(least) && n <= float64(most)
	if !ok {
		l.fail(at, fmt.Sprintf("%s cannot be %s", name, jsonText(value)), "Use a whole number from %d to %d.", least, most)
	}
	return ok
}

func (b *block) duration(name string, otherwise, least time.Duration) time.Duration {
	value, ok := b.typed(name, cty.String, `"30s"`)
	if !ok {
		return otherwise
	}
	duration, err := time.ParseDuration(value.AsString())
	switch {
	case err != nil:
		b.fail(b.place(name), fmt.Sprintf("%s is not a duration", name), `Write a number with a unit, such as "500ms", "30s" or "15m".`)
	case duration < least:
		b.fail(b.place(name), fmt.Sprintf("%s is too short", name), "Use at least %s.", least)
	default:
		return duration
	}
	return otherwise
}

// texts reads a list of strings. It is nil only if the attribute is absent or wrong.
func (b *block) texts(name string) []string {
	value, ok := b.typed(name, cty.List(cty.String), `["a", "b"]`)
	if !ok {
		return nil
	}
	texts := []string{}
	for _, item := range value.AsValueSlice() {
		if item.IsNull() {
			b.fail(b.place(name), name+" holds a null", "Remove it, for example with compact(…).")
			continue
		}
		texts = append(texts, item.AsString())
	}
	return texts
}

func (b *block) command(name string) []string {
	command := b.texts(name)
	if command != nil && (len(command) == 0 || command[0] == "") {
		b.fail(b.place(name), name+" names no program", `List the program and its arguments, as in ["python3", "agent.py"].`)
	}
	return command
}

// oneOf reads a name that must be among those declared.
func (b *block) oneOf(name, noun string, declared []string) string {
	value, ok := b.typed(name, cty.String, `"name"`)
	if !ok || !b.known(b.place(name), noun, value.AsString(), declared) {
		return ""
	}
	return value.AsString()
}

// someOf reads a list of names that must be among those declared.
func (b *block) someOf(name, noun string, declared []string) []string {
	return slices.DeleteFunc(b.texts(name), func(item string) bool {
		return !b.known(b.placeOf(name, item), noun, item, declared)
	})
}

// notEmpty reports a list whose being empty could mean none as well as all.
func (b *block) notEmpty(name, fix string) {
	if value, ok := b.value(name); ok && value.CanIterateElements() && value.LengthInt() == 0 {
		b.fail(b.place(name), name+" is empty", "%s", fix)
	}
}

// data reads any value as JSON would hold it.
func (b *block) data(name string) any {
	if value, ok := b.value(name); ok {
		return plain(value)
	}
	return nil
}

// oneOrMore reads a value, or a list of them, as a list.
func (b *block) oneOrMore(name string) []any {
	data := b.data(name)
	if list, ok := data.([]any); ok {
		b.notEmpty(name, "Nothing could match it. Give it at least one value.")
		return list
	} else if data != nil {
		return []any{data}
	}
	return nil
}

func (b *block) object(name string) map[string]any {
	data := b.data(name)
	object, ok := data.(map[string]any)
	if data != nil && !ok {
		b.fail(b.place(name), name+" must be an object", "Write %s = { name = value }.", name)
	}
	return object
}

func (b *block) env(name string) Env {
	value, ok := b.typed(name, cty.Map(cty.String), `{ NAME = "value" }`)
	if !ok {
		return nil
	}
	env := Env{}
	for variable, item := range value.AsValueMap() {
		if variable == "" || strings.ContainsAny(variable, "=\x00") {
			b.fail(b.placeOf(name, variable), fmt.Sprintf("%q cannot name a variable", variable), "A name is not empty and has no equals sign.")
		}
		env[variable] = nil
		if !item.IsNull() {
			env[variable] = new(item.AsString())
		}
	}
	return env
}

// schema reads a JSON Schema, written as an object or as JSON text.
func (b *block) schema(name string) *Schema {
	data := b.data(name)
	if data == nil {
		return nil
	}
	document, ok := data.(map[string]any)
	if text, isText := data.(string); isText {
		value, err := functions.DecodeJSON(text)
		if err != nil && strings.HasPrefix(strings.TrimSpace(text), "{") {
			b.fail(b.place(name), name+" is not a valid JSON Schema", "Its %s.", err)
			return nil
		} else if err == nil {
			document, ok = plain(value).(map[string]any)
		}
	}
	if !ok {
		b.fail(b.place(name), name+" is not a JSON Schema", `Write it as an object, or read it with jsondecode(file("schema.json")).`)
		return nil
	}
	return b.compileSchema(name, document)
}

func (b *block) compileSchema(name string, document map[string]any) *Schema {
	text := jsonText(document)
	if schema, ok := b.schemas[text]; ok {
		return schema
	}
	schema, err := compileSchema(document)
	if err != nil {
		b.fail(b.place(name), name+" is not a valid JSON Schema", "%s", err)
		return nil
	}
	b.schemas[text] = schema
	return schema
}
