package observe

import (
	"cmp"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/preflight/preflight/cmd/preflight/internal/scaffold"
	"github.com/preflight/preflight/engine/observer"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// withCauses finds the model's call behind each request and command: one of those in the answer that came last before it.
func withCauses(seen []*observer.Call, trial *record.Trial) (calls []*call) {
	caused := map[*record.AskedCall]int{}
	for _, s := range seen {
		c := &call{Call: *s}
		calls = append(calls, c)
		at := record.Milliseconds(s.At.Sub(trial.Started))
		next, _ := slices.BinarySearchFunc(trial.ModelCalls, at, func(m record.ModelCall, at float64) int { return cmp.Compare(m.StartedMS, at) })
		if next == 0 {
			continue
		}
		// Among parallel calls, it is the one whose values it carries, or else the first that has caused nothing.
		text, best := c.text(), math.MinInt
		for i := range trial.ModelCalls[next-1].Asked {
			asked := &trial.ModelCalls[next-1].Asked[i]
			carried := slices.DeleteFunc(valuesOf(asked), func(value string) bool { return !strings.Contains(text, value) && !strings.Contains(value, text) })
			if fit := 2*len(carried) - min(caused[asked], 1); fit > best {
				c.asked, best = asked, fit
			}
		}
		caused[c.asked]++
	}
	return calls
}

func (c *call) text() string {
	if c.Request == nil {
		return strings.Join(c.Command, " ")
	}
	path, _ := url.PathUnescape(c.Request.Path)
	return path + " " + condition.Show(c.Args)
}

func valuesOf(asked *record.AskedCall) (values []string) {
	for _, value := range asked.Args {
		if text := plain(value); text != "" {
			values = append(values, text)
		}
	}
	return values
}

// plain returns a text or a number as an address would hold it, and "" for anything else.
func plain(value any) string {
	if number, isNumber := jsonvalue.NumberText(value); isNumber {
		return number
	}
	text, _ := value.(string)
	return text
}

// joinModelsTools makes one tool of a model's call and what it caused. A call that caused nothing is a function of the agent's own.
func (d *draft) joinModelsTools(trial *record.Trial, offered map[string]scaffold.Definition) {
	asked, order := map[string][]*record.AskedCall{}, []string{}
	for _, m := range trial.ModelCalls {
		for i, a := range m.Asked {
			if _, exists := offered[a.Tool]; !exists {
				continue
			} else if asked[a.Tool] == nil {
				order = append(order, a.Tool)
			}
			asked[a.Tool] = append(asked[a.Tool], &m.Asked[i])
		}
	}
	// The model's names are kept for its own tools, even those it did not call: no_unobserved_call goes by name.
	names, named := scaffold.ToolNames{}, map[*tool]bool{}
	for name := range offered {
		names[name] = true
	}
	for _, name := range order {
		caused := slices.DeleteFunc(slices.Clone(d.tools), func(t *tool) bool {
			return !slices.ContainsFunc(t.calls, func(c *call) bool { return c.asked != nil && c.asked.Tool == name })
		})
		t := mainTool(caused, asked[name])
		if len(caused) == 0 {
			t = functionTool(name, asked[name], offered[name].Schema)
			d.tools = append(d.tools, t)
		}
		if t != nil && !named[t] {
			t.name, t.description, named[t] = name, offered[name].Description, true
		}
	}
	for _, t := range d.tools {
		if !named[t] {
			t.name = names.Claim(t.name)
		}
	}
	if unused := slices.DeleteFunc(slices.Sorted(maps.Keys(offered)), func(name string) bool { return asked[name] != nil }); len(unused) > 0 {
		d.warnings = append(d.warnings, "Its model did not call "+strings.Join(unused, ", ")+" this time, so the suite has no such tool.")
	}
}

// mainTool returns the one write among those that a model's tool caused, or else the one read.
// It is nil for a tool such as a shell, which does something else each time.
func mainTool(caused []*tool, asked []*record.AskedCall) *tool {
	if writes := slices.DeleteFunc(slices.Clone(caused), (*tool).reads); len(writes) > 0 {
		caused = writes
	}
	if len(caused) != 1 {
		return nil
	}
	for _, a := range asked {
		wroteTheCommand := caused[0].cli != "" && slices.ContainsFunc(valuesOf(a), func(value string) bool { return strings.Contains(value, caused[0].source+" ") })
		if wroteTheCommand || !slices.ContainsFunc(caused[0].calls, func(c *call) bool { return c.asked == a }) {
			return nil
		}
	}
	return caused[0]
}

func functionTool(name string, asked []*record.AskedCall, schema map[string]any) *tool {
	t := &tool{name: name, inProcess: true, schema: schema, verb: observer.VerbOf(name), why: "from its name"}
	for _, a := range asked {
		t.calls = append(t.calls, &call{Call: observer.Call{Args: maps.Collect(maps.All(a.Args))}, asked: a})
	}
	return t
}
