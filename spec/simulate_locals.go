package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec/condition"
)

// LocalRoot is the name under which expressions see a simulation's locals.
const LocalRoot = "local"

// A Local is a named value of a simulation, evaluated once for each call.
type Local struct {
	Name  string
	Value *Expr // nil for null
}

// decodeSimulationLocals returns the locals in written order, and the scope that has them.
func decodeSimulationLocals(simulate *block, seen scope) ([]Local, scope) {
	var locals []Local
	withFirst := func(count int) scope {
		return func() condition.Fields { return withLocals(seen(), locals, count) }
	}
	var blocks []*block
	simulate.each("locals", unlabelled, func(b *block) {
		b.anyAttrs = true
		attrs := b.syntax.Body.Attributes
		names := sortedKeys(attrs)
		slices.SortFunc(names, func(x, y string) int { return attrs[x].NameRange.Start.Byte - attrs[y].NameRange.Start.Byte })
		for _, name := range names {
			checkLocalName(b, name)
			b.callLocals, blocks = append(b.callLocals, name), append(blocks, b)
		}
	})
	for i, name := range simulate.callLocals {
		b := blocks[i]
		value := b.expr(name, withFirst(i), condition.WantAny, "")
		locals = append(locals, Local{name, value})
		if value == nil {
			continue
		}
		named, _ := value.FieldsOf(LocalRoot)
		for _, other := range named {
			if slices.Index(b.callLocals, other) >= i {
				b.fail(b.placeOf(name, "local."+other), fmt.Sprintf("local.%s has no value yet", other), "A simulation's local can use only those written above it.")
			}
		}
	}
	if len(locals) == 0 {
		return nil, seen
	}
	return locals, withFirst(len(locals))
}

func checkLocalName(b *block, name string) {
	switch at := b.syntax.Body.Attributes[name].NameRange; {
	case strings.Contains(name, "-"):
		b.fail(at, fmt.Sprintf("%q cannot name a simulation's local", name), "An expression would read the hyphen as a minus. Use an underscore.")
	case slices.Contains(b.callLocals, name):
		b.fail(at, fmt.Sprintf("duplicate local %q", name), "This simulate block already sets it. Rename or remove one.")
	case b.suiteLocals[name]:
		b.fail(at, fmt.Sprintf("duplicate local %q", name), "The suite has a local of that name. Rename one.")
	}
}

// withLocals adds the locals to a scope, and infers the types of the first count.
// The rest may be anything, so that using one too early is one mistake and not two.
func withLocals(fields condition.Fields, locals []Local, count int) condition.Fields {
	types := condition.Fields{}
	for _, local := range locals {
		types[local.Name] = nil
	}
	for _, local := range locals[:count] {
		if local.Value != nil {
			fields[LocalRoot] = condition.Object("local", maps.Clone(types), condition.Closed) // a copy, or the type of "local" would hold itself
			types[local.Name] = local.Value.Type(fields)
		}
	}
	fields[LocalRoot] = condition.Object("local", types, condition.Closed)
	return fields
}

// refuseSuiteLocals reports whether an expression names a local that exists only while the suite loads.
func (b *block) refuseSuiteLocals(name string, program *condition.Program) (refused bool) {
	named, _ := program.FieldsOf(LocalRoot)
	for _, local := range named {
		if b.suiteLocals[local] && !slices.Contains(b.callLocals, local) {
			b.fail(b.placeOf(name, "local."+local), fmt.Sprintf("local.%s is only known at load", local), "Write ${jsonencode(local.%s)} to put its value in the expression.", local)
			refused = true
		}
	}
	return refused
}
