// Package contract checks a tool's answers against its examples, and its simulation against the real tool.
package contract

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// check makes the example's call, twice if the tool claims that a repeat is safe, and returns the first answer and what is wrong.
func check(suite *spec.Suite, tool *spec.Tool, example *spec.Example, real bool, call func() (record.Answer, error)) (answer record.Answer, breaches []string, err error) {
	breach := func(format string, args ...any) { breaches = append(breaches, fmt.Sprintf(format, args...)) }
	if answer, err = call(); err != nil {
		return answer, nil, err
	}
	if !answer.OK() {
		if real && answer.Unknown() && answer.Code != example.Error {
			return answer, nil, fmt.Errorf("it answered %s, so nothing can be told", describe(answer))
		}
		if answer.Code != example.Error {
			breach("it answered %s; expected %s", describe(answer), cmp.Or(example.Error, "a result"))
		}
		if real && tool.Simulation != nil && !slices.ContainsFunc(tool.Simulation.Rejects, func(r spec.Reject) bool { return r.Code == answer.Code }) {
			breach("the simulation declares no error %q", answer.Code)
		}
		return answer, breaches, nil
	}
	marked := answer
	if real {
		if marked, err = facts.MarkRefusal(suite, tool, answer); err != nil {
			return answer, nil, err
		}
	}
	switch expectsResult := example.Result != nil || example.Condition != nil; {
	case marked.Refused && !expectsResult && marked.Code != example.Error:
		breach("it refused with %s; expected %s", describe(answer), cmp.Or(example.Error, "a success"))
	case !marked.Refused && example.Error != "":
		breach("it succeeded; expected %s", example.Error)
	}
	if example.Result != nil && !isSubset(example.Result, answer.Result) {
		breach("the result is %s; expected it to hold %s", condition.Show(answer.Result), condition.Show(example.Result))
	}
	if holds, err := facts.Holds(example.Condition, condition.Env{"args": example.Args, "result": answer.Result, "var": suite.Vars}); err != nil {
		return answer, nil, err
	} else if !holds {
		breach("`%s` is false for %s", example.Condition.Text, condition.Show(answer.Result))
	}
	if marked.Refused {
		return answer, breaches, nil
	}
	if tool.Output != nil {
		if err := tool.Output.Validate(answer.Result); err != nil {
			breach("the result breaks output_schema: %v", err)
		}
	}
	if tool.Writes() && tool.IdempotencyKey != "" {
		again, err := call()
		if err != nil || again.Unknown() {
			return answer, nil, cmp.Or(err, fmt.Errorf("the same key again got %s, so nothing can be told", describe(again)))
		}
		if !again.OK() || !reflect.DeepEqual(again.Result, answer.Result) {
			breach("the same key twice gave two results: %s, then %s", describe(answer), describe(again))
		}
	}
	return answer, breaches, nil
}

func describe(a record.Answer) string {
	if a.OK() {
		return condition.Show(a.Result)
	}
	return fmt.Sprint(a.Status, " ", a.Code)
}

// isSubset reports whether got equals want, ignoring any extra fields in got.
func isSubset(want, got any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, ok := got.(map[string]any)
		for name, value := range want {
			ok = ok && isSubset(value, fields[name])
		}
		return ok
	case []any:
		items, ok := got.([]any)
		return ok && slices.EqualFunc(want, items, isSubset)
	}
	return reflect.DeepEqual(want, got)
}

// drifts lists where the simulated answer differs from the real one in status, code or shape.
// Values may differ, and the real one may have more fields, but not fewer.
func drifts(simulated, real record.Answer) []string {
	if simulated.Status != real.Status || simulated.Code != real.Code {
		return []string{fmt.Sprintf("the simulation answers %s, and the real tool %s", describe(simulated), describe(real))}
	}
	return shapeDrifts("result", simulated.Result, real.Result)
}

func shapeDrifts(path string, simulated, real any) (drift []string) {
	if simulated == nil || real == nil {
		return nil // null says nothing of a type
	} else if kind(simulated) != kind(real) {
		return []string{fmt.Sprintf("%s is %s in the simulation, and %s in the real tool", path, kind(simulated), kind(real))}
	}
	switch s := simulated.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(s)) {
			field, ok := real.(map[string]any)[name]
			drift = append(drift, shapeDrifts(path+"."+name, s[name], field)...)
			if !ok {
				drift = append(drift, fmt.Sprintf("%s.%s is only in the simulation", path, name))
			}
		}
	case []any:
		if items := real.([]any); len(s) > 0 && len(items) > 0 {
			return shapeDrifts(path+"[0]", s[0], items[0])
		}
	}
	return drift
}

func kind(value any) string {
	switch value.(type) {
	case map[string]any:
		return "an object"
	case []any:
		return "a list"
	case string:
		return "a string"
	case bool:
		return "a boolean"
	}
	return "a number"
}
