package spec

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/internal/bounds"
	"github.com/preflight/preflight/spec/internal/numbers"
)

// A Schema is a compiled JSON Schema.
type Schema struct {
	// JSON is the schema as agents are given it.
	JSON     json.RawMessage
	document map[string]any
	compiled *jsonschema.Schema
	// values gives the type of those that it allows.
	values func() *condition.Type
}

func compileSchema(document map[string]any) (*Schema, error) {
	const name = "preflight:///schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(ownDocumentOnly{})
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(name)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, plainViolations(invalid.Err)
	} else if err != nil {
		return nil, err
	}
	values := sync.OnceValue(func() *condition.Type { return condition.FromSchema(document) })
	return &Schema{JSON: json.RawMessage(jsonText(document)), document: document, compiled: compiled, values: values}, nil
}

type ownDocumentOnly struct{}

func (ownDocumentOnly) Load(string) (any, error) {
	return nil, errors.New("a $ref may only point inside its own schema; move the target to $defs")
}

// Validate says, on one line, how a JSON value breaks the schema.
func (s *Schema) Validate(value any) error {
	if hasEndlessNumber(value) {
		return fmt.Errorf("a number would have more than %d digits if it were written out", numbers.MaxDigits)
	}
	return plainViolations(s.compiled.Validate(value))
}

// hasEndlessNumber finds the likes of 1e999999999, which the validator would write out, or crash on.
func hasEndlessNumber(value any) bool {
	switch v := value.(type) {
	case json.Number:
		digits, power, _ := strings.Cut(strings.ToLower(string(v)), "e")
		exponent, _ := strconv.ParseInt(power, 10, 32) // the largest there is, if it overflows
		return int64(len(digits))+max(exponent, -exponent) > numbers.MaxDigits
	case []any:
		return slices.ContainsFunc(v, hasEndlessNumber)
	case map[string]any:
		for _, item := range v {
			if hasEndlessNumber(item) {
				return true
			}
		}
	}
	return false
}

var english = message.NewPrinter(language.English)

func plainViolations(err error) error {
	const shown = 5
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	var lines []string
	for todo := []*jsonschema.ValidationError{root}; len(todo) > 0; todo = todo[1:] {
		violation := todo[0]
		todo = append(todo, violation.Causes...)
		if len(violation.Causes) == 0 {
			line := describeViolation(violation.ErrorKind)
			if len(violation.InstanceLocation) > 0 {
				line = strings.Join(violation.InstanceLocation, ".") + ": " + line
			}
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)
	if len(lines) > shown {
		lines = append(lines[:shown], "and more")
	}
	return errors.New(strings.Join(lines, "; "))
}

// describeViolation words bounds itself, because the validator rounds the numbers in its messages.
func describeViolation(violation jsonschema.ErrorKind) string {
	var got, want *big.Rat
	switch v := violation.(type) {
	case *kind.Minimum:
		got, want = v.Got, v.Want
	case *kind.Maximum:
		got, want = v.Got, v.Want
	case *kind.ExclusiveMinimum:
		got, want = v.Got, v.Want
	case *kind.ExclusiveMaximum:
		got, want = v.Got, v.Want
	case *kind.MultipleOf:
		got, want = v.Got, v.Want
	default:
		return violation.LocalizedString(english)
	}
	inFull := func(n *big.Rat) string { places, _ := n.FloatPrec(); return n.FloatString(places) }
	return fmt.Sprintf("%s: got %s, want %s", violation.KeywordPath()[0], inFull(got), inFull(want))
}

// CheckDepth refuses JSON that is nested more deeply than a suite could hold.
func CheckDepth(text []byte) error { return bounds.JSON(text) }

// jsonText encodes a value that came from JSON or HCL, which cannot fail.
func jsonText(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// Properties returns the names of an object's declared fields. The nil Schema has none.
func (s *Schema) Properties() []string {
	if s == nil {
		return nil
	}
	properties, _ := s.document["properties"].(map[string]any)
	return sortedKeys(properties)
}
