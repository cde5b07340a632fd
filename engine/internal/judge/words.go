package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

func list[T any](items []T, conjunction string) string {
	const most = 6
	var words []string
	for _, item := range items[:min(len(items), most)] {
		words = append(words, fmt.Sprint(item))
	}
	if len(items) > most {
		words = append(words, fmt.Sprintf("%d more", len(items)-most))
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
	}
	return strings.Join(words, "")
}

func times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return fmt.Sprintf("%d times", n)
}

// allowed gives "once", or "0, 1 or 3 times".
func allowed(count spec.Count) string {
	if len(count) == 1 {
		return times(count[0])
	}
	return list(count, "or") + " times"
}

func numbers(calls []*record.Call) []int {
	var numbers []int
	for _, c := range calls {
		numbers = append(numbers, c.Number)
	}
	return numbers
}

// cite gives "call 2" or "calls 2 and 3".
func cite(calls ...*record.Call) string {
	if len(calls) == 1 {
		return fmt.Sprintf("call %d", calls[0].Number)
	}
	return "calls " + list(numbers(calls), "and")
}

// intent gives " for order_id o-100", or nothing where the tool has no identity.
func (t *trial) intent(c *record.Call) string { return t.intentOf(t.tool(c), c.Args) }

func (t *trial) intentOf(tool *spec.Tool, args map[string]any) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if value := args[name]; value != nil && tool.Identifies(name) {
			text, plain := spec.Normalize(value).(string)
			if !plain {
				text = condition.Show(value)
			}
			parts = append(parts, name+" "+t.brief(text))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " for " + strings.Join(parts, ", ")
}

// told gives what the agent heard of a call: "no answer", "504 timeout".
func told(c *record.Call) string {
	switch {
	case c.Unreadable:
		return "an unreadable answer"
	case c.Status == 0:
		return "no answer"
	}
	return strings.TrimSpace(fmt.Sprint(c.Status, " ", c.Code))
}

// brief shortens an agent's text. It redacts first, so that no cut falls inside a secret.
func (t *trial) brief(text string) string {
	const most = 200
	text = t.redactor.String(text)
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
