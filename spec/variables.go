package spec

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/preflight/preflight/spec/internal/bounds"
	"github.com/preflight/preflight/spec/internal/functions"
	"github.com/preflight/preflight/spec/internal/numbers"
	"github.com/preflight/preflight/spec/internal/suggest"
)

const varPrefix = "PREFLIGHT_VAR_"

func (l *loader) baseContext() *hcl.EvalContext {
	cwd, _ := os.Getwd()
	return &hcl.EvalContext{
		Variables: map[string]cty.Value{
			"path": cty.ObjectVal(map[string]cty.Value{"suite": cty.StringVal(l.suite.Dir), "cwd": cty.StringVal(cwd)}),
		},
		Functions: functions.All(functions.Files{
			Read:    l.readData,
			Resolve: l.inSuite,
			Exists: func(path string) bool {
				info, err := os.Stat(l.inSuite(path))
				return err == nil && info.Mode().IsRegular()
			},
		}, &l.meter),
	}
}

// A setting is a value given for a variable: a value from a file, or text.
type setting struct {
	from  string
	text  string
	value cty.Value
}

func decodeVariables(top *block, options Options) {
	settings := top.settings(options, top.labelsOf("variable"))
	values := map[string]cty.Value{}
	top.each("variable", named, func(b *block) {
		values[b.name()] = decodeVariable(b, settings)
		b.attrs, b.blocks = append(b.attrs, "description"), append(b.blocks, "validation")
	})
	top.ctx.Variables["var"] = cty.ObjectVal(values)
	top.suite.Vars = plain(cty.ObjectVal(values)).(map[string]any)

	// A validation may look at any variable, so these come second.
	for _, syntax := range top.syntax.Body.Blocks {
		if syntax.Type == "variable" && len(syntax.Labels) == 1 {
			variable := &block{loader: top.loader, syntax: syntax, ctx: top.ctx}
			variable.each("validation", unlabelled, func(b *block) {
				b.require("condition", "error_message")
				if message := b.text("error_message"); !b.flag("condition", true) {
					b.fail(b.place("condition"), "invalid value for var."+syntax.Labels[0], "%s", message)
				}
			})
		}
	}
}

func (l *loader) settings(options Options, declared []string) map[string]setting {
	settings := map[string]setting{}
	for _, name := range declared {
		if value, ok := options.Values[name]; ok {
			recorded, err := functions.DecodeJSON(jsonText(value))
			if err != nil {
				l.failNowhere("cannot read the recorded value of var."+name, "%s", err)
				continue
			}
			settings[name] = setting{from: "the recorded run", value: recorded}
		}
		for _, variable := range []string{varPrefix + strings.ToUpper(name), varPrefix + name} {
			for _, entry := range options.Environ {
				if text, ok := strings.CutPrefix(entry, variable+"="); ok {
					settings[name] = setting{from: variable, text: text}
				}
			}
		}
	}
	for _, path := range options.VarFiles {
		for name, attr := range l.parseVarFile(path) {
			if l.known(attr.NameRange, "variable", name, declared) {
				settings[name] = setting{from: fmt.Sprintf("%s:%d", path, attr.NameRange.Start.Line), value: l.evaluate(attr.Expr, nil)}
			}
		}
	}
	for _, assignment := range options.Vars {
		switch name, text, ok := strings.Cut(assignment, "="); {
		case !ok:
			l.failNowhere("a --var has no equals sign", "Write --var NAME=VALUE.")
		case !slices.Contains(declared, name):
			l.failNowhere(fmt.Sprintf("--var sets the unknown variable %q", name), "%s", suggest.Hint(name, declared))
		default:
			settings[name] = setting{from: "--var", text: text}
		}
	}
	return settings
}

func (l *loader) parseVarFile(path string) hcl.Attributes {
	text := l.readSource(path)
	if text == nil {
		return nil
	} else if _, refusal := bounds.Outline(text, path); refusal != nil && !isJSON(path) {
		l.diags = append(l.diags, refusal)
		return nil
	}
	var file *hcl.File
	var diags hcl.Diagnostics
	if !isJSON(path) {
		file, diags = hclsyntax.ParseConfig(text, path, hcl.InitialPos)
	} else if err := bounds.JSON(text); err != nil {
		l.failNowhere("cannot read "+path, "%s", err)
		return nil
	} else {
		file, diags = hcljson.Parse(text, path)
	}
	l.diags = append(l.diags, diags...)
	if diags.HasErrors() {
		return nil
	}
	if body, ok := file.Body.(*hclsyntax.Body); ok {
		l.prepare(body)
	}
	attrs, diags := file.Body.JustAttributes()
	l.diags = append(l.diags, diags...)
	if diags.HasErrors() || !isJSON(path) {
		return attrs
	}
	// HCL's reader gives the place of each name, and ours the exact values.
	values, err := functions.DecodeJSON(string(text))
	if err != nil {
		l.failNowhere("cannot read "+path, "%s", err)
		return nil
	}
	for name, attr := range attrs {
		attr.Expr = hcl.StaticExpr(values.GetAttr(name), attr.Expr.Range())
	}
	return attrs
}

func isJSON(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }

func decodeVariable(b *block, settings map[string]setting) cty.Value {
	if b.flag("sensitive", false) {
		b.suite.Sensitive = append(b.suite.Sensitive, b.label)
	}
	want, defaults := variableType(b)
	nullable := b.flag("nullable", true)
	fallback, _ := b.value("default")
	given, set := settings[b.label]
	value := fallback
	switch {
	case set && given.value == cty.NilVal:
		// Text has no type of its own, so the default's stands in for a missing one.
		if !b.has("type") && b.has("default") && !fallback.IsNull() && fallback.Type().IsPrimitiveType() {
			want = fallback.Type()
		}
		structured := want != cty.DynamicPseudoType && !want.IsPrimitiveType() ||
			!b.has("type") && b.has("default") && !fallback.IsNull() && fallback.CanIterateElements()
		value = parseSetting(b, given, structured)
	case set && (nullable || !given.value.IsNull() || !b.has("default")):
		value = given.value
	case b.has("default"):
		given.from = "its default"
	default:
		b.fail(b.syntax.DefRange(), fmt.Sprintf("variable %q has no value", b.label),
			"Give it a default, or set it with --var %s=VALUE, --var-file or %s%[1]s.", b.label, varPrefix)
		return cty.DynamicVal
	}
	if defaults != nil && !value.IsNull() {
		value = defaults.Apply(value)
	}
	converted, err := convertExactly(value, want)
	if err == nil && !nullable && converted.IsNull() {
		err = fmt.Errorf("it is null, and nullable is false")
	}
	if err != nil {
		b.fail(b.syntax.DefRange(), "invalid value for var."+b.label, "The value from %s does not fit: %s.", given.from, err)
		return cty.DynamicVal
	}
	return converted
}

func convertExactly(value cty.Value, want cty.Type) (cty.Value, error) {
	if want == cty.Number && value.IsKnown() && !value.IsNull() && value.Type() == cty.String {
		return numbers.Parse(value.AsString())
	}
	return bounds.Convert(value, want)
}

func variableType(b *block) (cty.Type, *typeexpr.Defaults) {
	b.attrs = append(b.attrs, "type")
	if !b.has("type") {
		return cty.DynamicPseudoType, nil
	}
	want, defaults, diags := typeexpr.TypeConstraintWithDefaults(b.syntax.Body.Attributes["type"].Expr)
	b.diags = append(b.diags, diags...)
	return want, defaults
}

func parseSetting(b *block, given setting, structured bool) cty.Value {
	if !structured {
		return cty.StringVal(given.text)
	}
	if _, refusal := bounds.Outline([]byte(given.text), ""); refusal != nil {
		b.fail(b.syntax.DefRange(), "invalid value for var."+b.label, "In the value from %s, %s. %s", given.from, refusal.Summary, refusal.Detail)
		return cty.DynamicVal
	}
	expression, diags := hclsyntax.ParseExpression([]byte(given.text), given.from, hcl.InitialPos)
	if !diags.HasErrors() {
		if found := b.meter.Watch(expression, sources{given.from: []byte(given.text)}); found.HasErrors() {
			b.fail(b.syntax.DefRange(), "invalid value for var."+b.label, "In the value from %s: %s. %s", given.from, found[0].Summary, found[0].Detail)
			return cty.DynamicVal
		}
		if value, diags := b.meter.Value(expression, nil); !diags.HasErrors() {
			return value
		}
	}
	b.fail(b.syntax.DefRange(), "invalid value for var."+b.label,
		`The value from %s must be written as HCL or JSON, such as ["a", "b"] or { a = 1 }.`, given.from)
	return cty.DynamicVal
}

// decodeLocals evaluates each local after those that it names.
func decodeLocals(top *block) {
	attrs := map[string]*hclsyntax.Attribute{}
	values := map[string]cty.Value{}
	top.each("locals", unlabelled, func(b *block) {
		b.anyAttrs = true
		for name, attr := range b.syntax.Body.Attributes {
			if attrs[name] != nil {
				first := attrs[name].NameRange
				b.fail(attr.NameRange, fmt.Sprintf("duplicate local %q", name), "It is already set at %s:%d.", first.Filename, first.Start.Line)
			}
			attrs[name], values[name], b.suiteLocals[name] = attr, cty.DynamicVal, true
		}
	})
	begun, done := map[string]bool{}, map[string]bool{}
	var chain []string
	var resolve func(name string)
	resolve = func(name string) {
		if begun[name] && !done[name] && !top.enough() {
			top.fail(attrs[name].NameRange, fmt.Sprintf("local.%s depends on itself", name), "Break the circle %s → %s.", strings.Join(chain, " → "), name)
		}
		if attrs[name] == nil || begun[name] || top.enough() {
			return
		}
		begun[name], chain = true, append(chain, name)
		// An object of all the locals, made for each, would take the square of their number.
		named, all := map[string]cty.Value{}, false
		for _, reference := range attrs[name].Expr.Variables() {
			if other := fieldOf(reference); reference.RootName() == "local" {
				resolve(other)
				named[other], all = values[other], all || attrs[other] == nil
			}
		}
		if all {
			named = values
		}
		top.ctx.Variables["local"] = cty.ObjectVal(named)
		values[name] = top.evaluate(attrs[name].Expr, top.ctx)
		done[name], chain = true, chain[:len(chain)-1]
	}
	for _, name := range sortedKeys(attrs) {
		resolve(name)
	}
	top.ctx.Variables["local"] = cty.ObjectVal(values)
}
