package spec

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/preflight/preflight/spec/internal/numbers"
	"github.com/preflight/preflight/spec/internal/suggest"
)

// evaluate gives an unknown value after a mistake, so that what depends on it stays quiet.
func (l *loader) evaluate(expression hcl.Expression, ctx *hcl.EvalContext) cty.Value {
	value, diags := l.meter.Value(expression, ctx)
	if !diags.HasErrors() {
		return value
	}
	if !l.explainReferences(expression, ctx) {
		l.diags = append(l.diags, diags...)
	}
	if l.meter.Spent() {
		l.stop()
	}
	return cty.DynamicVal
}

// explainReferences says more than HCL does about a misspelt variable, or an expression that lacks its quotes.
func (l *loader) explainReferences(expression hcl.Expression, ctx *hcl.EvalContext) (explained bool) {
	const quoteIt = "Put the whole expression in quotes, without ${…}, and it is evaluated then."
	for _, reference := range expression.Variables() {
		root := reference.RootName()
		object, diags := reference[:1].TraverseAbs(ctx)
		switch field := fieldOf(reference); {
		case l.enough():
			return explained
		case diags.HasErrors() && slices.Contains(runTimeNames, root):
			l.fail(reference.SourceRange(), root+" is only known during a trial", quoteIt)
		case root == LocalRoot && slices.Contains(l.callLocals, field):
			l.fail(reference.SourceRange(), "local."+field+" is only known during a trial", quoteIt)
		case diags.HasErrors() && root == "matrix":
			l.fail(reference.SourceRange(), "there is no matrix here", "It is in scope inside a scenario that sets matrix.")
		case diags.HasErrors():
			l.fail(reference.SourceRange(), fmt.Sprintf("unknown name %q", root),
				"Text needs quotes. Otherwise: %s", suggest.Hint(root, []string{"var", "local", "matrix", "path"}))
		case field != "" && object.Type().IsObjectType() && !object.Type().HasAttribute(field):
			l.fail(reference.SourceRange(), fmt.Sprintf("unknown %s.%s", root, field), "%s",
				suggest.Hint(field, sortedKeys(object.Type().AttributeTypes())))
		default:
			continue
		}
		explained = true
	}
	return explained
}

// fieldOf returns the b of a reference a.b, or "".
func fieldOf(reference hcl.Traversal) string {
	if len(reference) > 1 {
		if step, ok := reference[1].(hcl.TraverseAttr); ok {
			return step.Name
		}
	}
	return ""
}

// plain turns an HCL value into a JSON value.
func plain(value cty.Value) any {
	switch kind := value.Type(); {
	case value.IsNull() || !value.IsKnown():
		return nil
	case kind == cty.String:
		return value.AsString()
	case kind == cty.Bool:
		return value.True()
	case kind == cty.Number:
		return numbers.JSON(value.AsBigFloat())
	case kind.IsObjectType() || kind.IsMapType():
		object := map[string]any{}
		for key, item := range value.Elements() {
			object[key.AsString()] = plain(item)
		}
		return object
	}
	list := make([]any, 0, value.LengthInt())
	for _, item := range value.Elements() {
		list = append(list, plain(item))
	}
	return list
}
