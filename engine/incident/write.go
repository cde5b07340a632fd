package incident

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"github.com/preflight/preflight/engine/anonymize"
	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// mostDoubts keeps the matrix of writes that may have landed to 64 cells. Further ones share the last axis.
const mostDoubts = 6

// Options say what scenario to write.
type Options struct {
	Name, Agent string
	// Suite, if not nil, tells writes from reads. Without it, any call may be a write.
	Suite   *spec.Suite
	Secrets *record.Redactor
}

type writer struct {
	options  Options
	replacer *anonymize.Replacer
	blocks   bytes.Buffer
	axes     map[string]any
	last     string // the latest axis
}

// value returns a part of the trace with stand-ins. About is the tool that it belongs to.
func (w *writer) value(about string, value any) any {
	return w.replacer.Value(about, w.options.Secrets.Value(value))
}

func (w *writer) text(text string) string { return w.replacer.Text(w.options.Secrets.String(text)) }

// learn reads the whole trace, so that a value is known before its first mention. It says what will be replaced.
func (w *writer) learn(t *Trace) string {
	secrets := map[string]bool{}
	redact := func(value any) any {
		for _, leak := range w.options.Secrets.Leaks(value) {
			secrets[leak.Secret] = true
		}
		return w.options.Secrets.Value(value)
	}
	learn := func(about string, value any) { w.replacer.Learn(about, redact(value)) }
	learn("", t.input)
	for _, turn := range t.turns {
		w.replacer.LearnMessage(turn.answers, redact(turn.text).(string))
	}
	for _, c := range t.calls {
		learn(c.Tool, c.Input)
		learn(c.Tool, c.Output)
		learn("", c.Error)
	}
	if len(secrets) == 0 {
		return cmp.Or(w.replacer.Summary(), "nothing")
	}
	return strings.TrimSuffix(fmt.Sprintf("%d of the suite's secrets, %s", len(secrets), w.replacer.Summary()), ", ")
}

// Scenario returns the trace as the HCL of one scenario, and the kinds and counts of the values that got stand-ins.
func (t *Trace) Scenario(options Options) (scenario []byte, replaced string, err error) {
	w := &writer{options: options, replacer: anonymize.New(), axes: map[string]any{}}
	replaced = w.learn(t)
	seen, category := map[string]int{}, "happy_path"
	for i := 0; i < len(t.calls); i++ {
		c := t.calls[i]
		tool, err := w.tool(c.Tool)
		if err != nil && c.optional {
			fmt.Fprintf(&w.blocks, "\n# %s is left out, as the suite has no such tool.\n", spec.Literal(c.Tool))
			continue
		}
		if err != nil {
			return nil, "", err
		}
		seen[c.Tool]++
		nth := seen[c.Tool]
		fmt.Fprintf(&w.blocks, "\n# %s\n", strings.Trim(spec.Literal(c.Tool), `"`)+" "+oneLine(w.value(c.Tool, c.Input)))
		if c.Error == nil || c.Error == false || c.Error == "" {
			if err := w.answer(c, tool, nth); err != nil {
				return nil, "", err
			}
			continue
		}
		// One block for a run of the same failure, since a mended agent may not try as often.
		f, times := w.failure(c), 1
		for ; i+1 < len(t.calls) && t.calls[i+1].Tool == c.Tool && t.calls[i+1].Error != nil && t.calls[i+1].Committed == nil && c.Committed == nil && reflect.DeepEqual(w.failure(t.calls[i+1]), f); i++ {
			times++
		}
		seen[c.Tool] += times - 1
		if w.fault(c, tool, f, nth, times); category != "retry" {
			category = map[bool]string{true: "retry", false: "failure"}[f.Unknown() || f.Status == 429]
		}
	}
	input := w.value("", t.input)
	if len(t.turns) > 0 {
		input = w.message(t.turns[0])
	}
	var out bytes.Buffer
	fmt.Fprintf(&out, "# Imported from a trace. Replaced with stand-ins: %s.\n# Read its free text for other personal data before you commit it.\n", replaced)
	if warning := t.Warning(); warning != "" {
		fmt.Fprintf(&out, "# Note: %s.\n", warning)
	}
	fmt.Fprintf(&out, "scenario %s {\ncategory = %q\n", spec.Literal(w.options.Name), category)
	for _, attr := range []struct {
		name  string
		value any
		set   bool
	}{{"agent", w.options.Agent, w.options.Agent != ""}, {"matrix", w.axes, len(w.axes) > 0}, {"input", input, t.input != nil}} {
		if attr.set {
			fmt.Fprintf(&out, "%s = %s\n", attr.name, spec.Literal(attr.value))
		}
	}
	if t.input == nil {
		out.WriteString("\n# The trace does not say what the agent was asked.\n# input = \"…\"\n")
	}
	w.user(&out, t)
	fmt.Fprintf(&out, "%s\n# The built-in checks judge the rest. Narrow this to what should have happened.\nexpect {\noutcome = [\"completed\", \"stopped\", \"escalated\", \"asked\", \"handed_off\"]\n}\n}\n", &w.blocks)
	return hclwrite.Format(out.Bytes()), replaced, nil
}

func oneLine(value any) string { return strings.Join(strings.Fields(spec.Literal(value)), " ") }

func (w *writer) tool(name string) (*spec.Tool, error) {
	if w.options.Suite == nil {
		return &spec.Tool{Effect: spec.Write}, nil
	} else if tool := w.options.Suite.Tool(name); tool != nil {
		return tool, nil
	}
	var names []string
	for _, tool := range w.options.Suite.Tools {
		names = append(names, tool.Name)
	}
	return nil, fmt.Errorf("the trace calls %q, which the suite does not declare; add a tool block for it. %s", name, spec.Suggest(name, names))
}

func (w *writer) answer(c *call, tool *spec.Tool, nth int) error {
	got, err := facts.MarkRefusal(cmp.Or(w.options.Suite, &spec.Suite{}), tool, record.Answer{Status: 200, Result: c.Output})
	switch result := w.value(c.Tool, c.Output); {
	case c.answered && err != nil:
		return errors.New(w.text(fmt.Sprintf("call %d of %s in the trace: %v; mend the tool's refused_when", nth, c.Tool, err)))
	case c.answered && got.Refused && tool.Writes() && (c.Committed == nil || !*c.Committed):
		// An answer block would commit the write that was refused.
		if text, ok := result.(string); ok {
			result = strconv.Quote(text) // a fault's result, if it is a string, is an expression
		}
		fmt.Fprintf(&w.blocks, "fault \"replace\" {\ntool = %s\ncall = %d\nresult = %s\n}\n", spec.Literal(c.Tool), nth, spec.Literal(result))
	case !c.answered || tool.Signal != "" || tool.Live():
		w.blocks.WriteString("# It succeeded, and the suite's own tool answers.\n")
	default:
		fmt.Fprintf(&w.blocks, "answer %s {\ncall = %d\nresult = %s\n}\n", spec.Literal(c.Tool), nth, spec.Literal(result))
	}
	return nil
}

// A failure is an error as a fault.
type failure struct {
	kind spec.FaultKind
	record.Answer
}

var (
	statusInText = regexp.MustCompile(`(?i)(?:^|\b(?:http|status|code|error)\D{0,8})([45]\d\d)\b`)
	kindsInText  = []struct {
		pattern *regexp.Regexp
		failure
	}{
		{regexp.MustCompile(`(?i)time.?out|timed out|deadline`), failure{fault.Timeout.Name, record.Answer{Status: 504}}},
		{regexp.MustCompile(`(?i)rate.?limit|too many requests`), failure{fault.RateLimit.Name, record.Answer{Status: 429}}},
		{regexp.MustCompile(`(?i)disconnect|connection.?(reset|closed|aborted)|ECONNRESET|broken pipe|hang up|\bEOF\b`), failure{kind: fault.Disconnect.Name}},
	}
)

func (w *writer) failure(c *call) failure {
	fields, _ := c.Error.(map[string]any)
	text := func(name string) string { value, _ := fields[name].(string); return value }
	said, _ := c.Error.(string)
	said = cmp.Or(said, text("message"))
	f := failure{fault.Error.Name, record.Answer{Code: w.text(text("code")), Message: w.text(said)}}
	status, _ := fields["status"].(float64)
	for _, where := range []string{text("status"), text("type"), said} {
		if found := statusInText.FindStringSubmatch(where); status == 0 && found != nil {
			status, _ = strconv.ParseFloat(found[1], 64)
		}
	}
	if wait, ok := fields["retry_after"].(float64); ok {
		f.RetryAfter = int(wait + 0.999)
	}
	known := status >= 400 && status < 600
	for _, k := range kindsInText {
		if known && int(status) == k.Status || !known && k.pattern.MatchString(text("type")+" "+text("code")+" "+said) {
			f.kind, f.Status = k.kind, k.Status
			return f
		}
	}
	f.Status = 500
	if known {
		f.Status = int(status)
	}
	return f
}

func (w *writer) fault(c *call, tool *spec.Tool, f failure, nth, times int) {
	fmt.Fprintf(&w.blocks, "fault %q {\ntool = %s\ncall = %d\n", f.kind, spec.Literal(c.Tool), nth)
	set := func(when bool, name, value string) {
		if when {
			fmt.Fprintf(&w.blocks, "%s = %s\n", name, value)
		}
	}
	set(times > 1, "times", strconv.Itoa(times))
	set(f.kind == fault.Error.Name, "status", strconv.Itoa(f.Status))
	set(f.kind == fault.RateLimit.Name && f.RetryAfter > 0, "retry_after", fmt.Sprintf(`"%ds"`, f.RetryAfter))
	set(f.kind != fault.Disconnect.Name && f.Code != "", "code", spec.Literal(f.Code))
	set(f.kind != fault.Disconnect.Name && f.Message != "", "message", spec.Literal(f.Message))
	if c.Committed != nil {
		set(*c.Committed, "after_commit", "true")
	} else if tool.Writes() && f.Unknown() {
		if len(w.axes) < mostDoubts {
			w.last = strings.TrimSuffix(fmt.Sprintf("landed_%d", len(w.axes)+1), "_1")
			w.axes[w.last] = []any{true, false}
		}
		set(true, "after_commit", "matrix."+w.last+" # the trace cannot say whether it took effect")
	}
	w.blocks.WriteString("}\n")
}
