package observe

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/preflight/preflight/engine/observer"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// writeSimulation has the tool answer as it was answered. What real reads gave goes in a table.
func (t *tool) writeSimulation(f *file, tables map[string]any) {
	f.line("\nsimulate {")
	defer f.line("}")
	first := t.calls[0]
	if first.Real {
		t.writeAnswers(f, tables)
		return
	}
	if t.reads() {
		f.line("# Nothing real was read. Give it a result, or observe again with --allow %s.", t.source)
	}
	f.set("content_type", first.ContentType)
	switch text, isText := first.Result.(string); {
	case isText:
		f.set("result", "'"+text+"'") // it is empty, or names an operation
	case t.reads() || t.match != "":
		f.line("result = %s", spec.Literal(first.Result))
	default:
		told, fields := first.Result.(map[string]any), []string{"id: new_id('id')"}
		for _, flag := range []string{"ok", "success"} {
			if told[flag] == true {
				fields = append(fields, flag+": true")
			}
		}
		for _, name := range observer.Echoed(told) {
			fields = append(fields, name+": "+field("args", name))
		}
		f.set("result", "{"+strings.Join(fields, ", ")+"}")
	}
}

func (t *tool) writeAnswers(f *file, tables map[string]any) {
	table, keys := strings.Join(observer.Words("read_"+t.name), "_"), t.varyingArguments()
	for tables[table] != nil {
		table += "_"
	}
	var rows []any
	contentType := ""
	for i, c := range t.lastAnswers(keys) {
		args := map[string]any{}
		for _, name := range keys {
			args[name] = c.Args[name]
		}
		if c.Status >= http.StatusBadRequest {
			t.writeReject(f, fmt.Sprint("failed_", i+1), c, args)
			continue
		}
		row := map[string]any{"answer": c.Result}
		if len(keys) > 0 {
			row["args"] = args
		}
		rows, contentType = append(rows, row), c.ContentType
	}
	if rows == nil {
		return
	}
	tables[table] = rows
	fits := eachEqual(keys, func(name string) string { return field(".args", name) })
	f.line("locals { row = %s }", spec.Literal(fmt.Sprintf("find(state.%s, %s)", table, fits)))
	f.line("reject \"not_found\" {\nwhen = \"local.row == nil\"\nstatus = 404\n}")
	f.set("content_type", contentType)
	f.set("result", "local.row.answer")
}

func (t *tool) writeReject(f *file, code string, c *call, args map[string]any) {
	f.line("reject %q {", code)
	f.set("when", eachEqual(slices.Sorted(maps.Keys(args)), func(name string) string { return "fromJSON(" + strconv.Quote(condition.Show(args[name])) + ")" }))
	f.set("status", c.Status)
	if text, isText := c.Result.(string); isText {
		f.set("message", text)
	} else {
		f.set("body", c.Result)
	}
	f.line("}")
}

// varyingArguments are those that tell one call's answer from another's.
func (t *tool) varyingArguments() []string {
	return slices.DeleteFunc(t.argumentNames(), func(name string) bool {
		same := !slices.ContainsFunc(t.calls, func(c *call) bool { return !reflect.DeepEqual(c.Args[name], t.calls[0].Args[name]) })
		return same || freshEachTime.MatchString(name)
	})
}

// lastAnswers keeps one call for each value of the keys: the last, which ended any polling or retrying.
func (t *tool) lastAnswers(keys []string) (calls []*call) {
	place := map[string]int{}
	for _, c := range t.calls {
		var values []any
		for _, name := range keys {
			values = append(values, c.Args[name])
		}
		key := condition.Show(values)
		if _, known := place[key]; !known {
			place[key], calls = len(calls), append(calls, nil)
		}
		calls[place[key]] = c
	}
	return calls
}

// eachEqual returns an Expr that compares each of the arguments with its counterpart.
func eachEqual(names []string, counterpart func(name string) string) string {
	var tests []string
	for _, name := range names {
		tests = append(tests, counterpart(name)+" == "+field("args", name))
	}
	return cmp.Or(strings.Join(tests, " && "), "true")
}

func field(of, name string) string {
	if identifier.MatchString(name) {
		return of + "." + name
	}
	return of + "[" + strconv.Quote(name) + "]"
}
