package spec

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/internal/bounds"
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
func (s *Schema) Validate(value any) error { return plainViolations(s.compiled.Validate(value)) }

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
			line := violation.ErrorKind.LocalizedString(english)
			if len(violation.InstanceLocation) > 0 {
				line = strings.Join(violation.InstanceLocation, ".") + ": " + line
			}
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	if lines = slices.Compact(lines); len(lines) > shown {
		lines = append(lines[:shown], "and more")
	}
	return errors.New(strings.Join(lines, "; "))
}

// CheckDepth refuses JSON that is nested more deeply than a suite could hold.
func CheckDepth(text []byte) error { return bounds.JSON(text) }

// jsonText encodes a value that came from JSON or HCL, which cannot fail.
func jsonText(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}
