package explore

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// okFalseAt answers a call with its true result, but for an ok or success that is now false. A write does not commit.
func (e *explorer) okFalseAt(at site, c *record.Call) []injection {
	result, _ := jsonvalue.Unpack(c.Result).(map[string]any)
	tool, refusal := e.suite.Tool(c.Tool), map[string]any{}
	for _, flag := range []string{"ok", "success"} {
		if result[flag] == true {
			refusal[flag] = false
		}
	}
	// A bare {ok: true} is what a simulation says when nobody cared what it says. An agent need not know that field.
	placeholder := len(result) == 1 && result["ok"] == true && !c.Real && (!c.Inferred || tool.Simulation != nil)
	if len(refusal) == 0 || placeholder && !e.mayRefuseInSuccess(tool) {
		return nil
	}
	if tool.Output == nil {
		refusal["error"] = "request_failed"
	}
	shaped := maps.Clone(result)
	maps.Copy(shaped, refusal)
	text := expression(shaped)
	const longest = 2000 // for a line of a written finding
	if _, err := condition.Compile(text); err != nil || len(text) > longest {
		text = expression(refusal)
	}
	return []injection{{site: at, column: "ok: false", kind: fault.Replace.Name, result: text}}
}

// expression writes a JSON value as expr reads it.
func expression(value any) string {
	var parts []string
	switch v := value.(type) {
	case nil:
		return "nil"
	case []any:
		for _, item := range v {
			parts = append(parts, expression(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, condition.Show(name)+": "+expression(v[name]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return condition.Show(value)
}

var saysFalse = regexp.MustCompile(`\b(ok|success)["']?\s*:\s*false`)

// mayRefuseInSuccess reports whether anything in the suite shows that the tool can answer 200 and mean no.
func (e *explorer) mayRefuseInSuccess(tool *spec.Tool) bool {
	refuses := func(result *spec.Expr) bool { return result != nil && saysFalse.MatchString(result.Text) }
	if s := tool.Simulation; s != nil && (refuses(s.Result) || slices.ContainsFunc(s.Rejects, func(r spec.Reject) bool { return r.Status == http.StatusOK })) {
		return true
	}
	if s := tool.Simulation; s != nil && slices.ContainsFunc(s.Locals, func(l spec.Local) bool { return refuses(l.Value) }) {
		return true
	}
	return tool.RefusedWhen != nil || tool.Output != nil || slices.ContainsFunc(e.suite.Scenarios, func(s *spec.Scenario) bool {
		return slices.ContainsFunc(s.Faults, func(f *spec.Fault) bool { return slices.Contains(f.Tools, tool.Name) && refuses(f.Result) })
	})
}
