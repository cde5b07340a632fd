package spec

import (
	"bytes"
	"errors"
	"maps"
	"reflect"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/preflight/preflight/spec/condition"
)

type placedText struct {
	at   hcl.Range
	text string
}

type uncheckedExpr struct {
	placedText
	program *condition.Program
	scope   scope
	matrix  *condition.Type // of its scenario, if it is in one
	want    condition.Want
	// fills names the table whose rows get their fields from this expression.
	fills string
	// inserts says that it makes a row, and does not only set fields.
	inserts bool
}

func (e *uncheckedExpr) sees() condition.Fields {
	fields := e.scope()
	if e.matrix != nil {
		fields["matrix"] = e.matrix
	}
	return fields
}

func (b *block) condition(name string, s scope) *Expr { return b.expr(name, s, condition.WantBool, "") }

// expr reads an Expr expression. A value that is not a string stands for itself.
func (b *block) expr(name string, s scope, want condition.Want, fills string) *Expr {
	data := b.data(name)
	if data == nil {
		return nil
	}
	text, ok := data.(string)
	if !ok {
		text = literal(data)
	}
	placed := placedText{b.place(name), text}
	if known, ok := b.exprs[placed]; ok {
		return known
	}
	program := b.programs[text]
	if program == nil {
		var err error
		if strings.TrimSpace(text) == "" {
			b.fail(placed.at, name+" is empty", "Write an expression, or remove the attribute.")
			return nil
		} else if program, err = condition.Compile(text); err != nil {
			mistake, _ := errors.AsType[condition.Mistake](err)
			b.report(placed, mistake)
			return nil
		}
		b.programs[text] = program
	}
	if b.refuseSuiteLocals(name, program) {
		return nil
	}
	if b.syntax.Type == "policy" {
		s = b.policyScope(b.label, s)
	}
	b.exprs[placed] = &Expr{Program: program, Source: b.sources.source(placed.at)}
	b.unchecked = append(b.unchecked, &uncheckedExpr{placed, program, s, b.ownMatrix, want, fills, b.syntax.Type == "insert"})
	return b.exprs[placed]
}

// literal writes a JSON value in Expr, which has no null.
func literal(data any) string {
	var items []string
	switch v := data.(type) {
	case nil:
		return "nil"
	case []any:
		for _, item := range v {
			items = append(items, literal(item))
		}
		return "[" + strings.Join(items, ",") + "]"
	case map[string]any:
		for _, key := range sortedKeys(v) {
			items = append(items, jsonText(key)+":"+literal(v[key]))
		}
		return "{" + strings.Join(items, ",") + "}"
	}
	return jsonText(data)
}

// learnRowFields adds to each table's type the fields that simulations and changes give its rows.
func (l *loader) learnRowFields() {
	for table, rows := range l.rowTypes {
		l.setRowType(table, rows.Shape(table+" field"))
	}
	// A row may be copied from a table that gets its own fields later, so this goes on until nothing is new.
	const rounds = 8
	for round := 0; ; round++ {
		before := maps.Clone(l.rowTypes)
		for _, e := range l.unchecked {
			if rows := l.rowTypes[e.fills]; rows != nil && (e.inserts || rows != condition.Null) {
				l.setRowType(e.fills, condition.Merge(rows, e.program.Type(e.sees()).Shape(e.fills+" field")))
			}
		}
		settled := true
		for table, rows := range l.rowTypes {
			if reflect.DeepEqual(rows, before[table]) {
				continue
			}
			settled = false
			if round >= rounds {
				l.setRowType(table, nil) // its rows nest without end
			}
		}
		if settled {
			return
		}
	}
}

func (l *loader) checkExprs() {
	l.makeSharedTypes()
	l.trialFields = l.finishedTrial()
	l.learnRowFields()
	checks := condition.Checks{}
	for _, e := range l.unchecked {
		if l.enough() {
			return
		}
		for _, mistake := range checks.Mistakes(e.program, e.sees(), e.want) {
			l.report(e.placedText, mistake)
		}
	}
}

// report underlines the mistake itself where the file holds the expression
// letter for letter, and else the whole attribute.
func (l *loader) report(e placedText, mistake condition.Mistake) {
	at, runes := e.at, []rune(e.text)
	written := at.SliceBytes(l.sources[at.Filename])
	to := min(mistake.To, len(runes))
	from := min(mistake.From, to)
	before := string(runes[:from])
	lineStart := strings.LastIndexByte(before, '\n') + 1
	line, _, _ := strings.Cut(e.text[lineStart:], "\n")
	if i := bytes.Index(written, []byte(line)); i >= 0 && line != "" {
		at.Start.Line += bytes.Count(written[:i], []byte("\n"))
		at.Start.Byte += i + len(before) - lineStart
		at.End.Byte = at.Start.Byte + len(string(runes[from:to]))
	}
	diag := &hcl.Diagnostic{Severity: hcl.DiagError, Summary: mistake.Summary, Detail: mistake.Hint, Subject: &at}
	if mistake.Doubt {
		diag.Severity = hcl.DiagWarning
	}
	l.diags = append(l.diags, diag)
}
