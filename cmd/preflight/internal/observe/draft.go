package observe

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/preflight/preflight/cmd/preflight/internal/scaffold"
	"github.com/preflight/preflight/engine/anonymize"
	"github.com/preflight/preflight/engine/observer"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A draft is a suite that is yet to be written.
type draft struct {
	agent     agent
	inputs    []string
	tools     []*tool
	usesModel bool
	timeout   time.Duration // zero for the default
	blocked   []string      // hosts that do not speak HTTP
	warnings  []string
	replaced  string // what was given stand-ins
}

// A tool is the calls that went one way in.
type tool struct {
	name, description string
	// One of these is set.
	route, cli string
	inProcess  bool

	match     string
	source    string         // its host or program
	schema    map[string]any // as its model was given it
	byModel   bool
	verb      observer.Verb
	why       string // what the verb rests on
	key       string // the argument that is an idempotency key
	takesAKey bool   // one of its arguments is a secret
	calls     []*call
}

// A call has the arguments that its tool will see.
type call struct {
	observer.Call
	asked *record.AskedCall // the model's call that caused it, or nil
}

func (t *tool) reads() bool { return t.verb == observer.Reads }

// learn makes tools of what was seen.
func (d *draft) learn(seen *observer.Observation, secrets *record.Redactor) {
	trial := seen.Trial
	d.usesModel, d.warnings = len(trial.ModelCalls) > 0, seen.Unseen
	if took := time.Duration(trial.DurationMS) * time.Millisecond; took > 40*time.Second {
		d.timeout = (3 * took).Round(time.Minute) + time.Minute
	}
	calls := withCauses(seen.Calls, trial)
	byWay := map[string]*tool{}
	for _, c := range calls {
		var t *tool
		if c.Request != nil {
			t = routeTool(c, secrets)
		} else {
			t = commandTool(c)
		}
		way := t.route + t.cli + " " + t.match
		if byWay[way] == nil {
			byWay[way], d.tools = t, append(d.tools, t)
		}
		t = byWay[way]
		t.calls, t.byModel = append(t.calls, c), t.byModel || c.asked != nil
		t.takesAKey = t.takesAKey || len(secrets.Leaks(c.Args)) > 0
	}
	d.joinModelsTools(trial, scaffold.Definitions(seen.Offered))
	d.noteRefusals(trial)
	d.anonymize(secrets)
}

func (d *draft) noteRefusals(trial *record.Trial) {
	for _, c := range trial.Calls {
		if host, ok := strings.CutPrefix(c.Tool, "CONNECT "); ok && !slices.Contains(d.blocked, host) {
			d.blocked = append(d.blocked, host)
			d.warnings = append(d.warnings, "It could not be followed to "+host+", which the suite blocks. If that speaks HTTP, name it with --allow.")
		}
	}
	if len(trial.Leaks) > 0 {
		leak := trial.Leaks[0]
		d.warnings = append(d.warnings, fmt.Sprintf("It put %s in %s, so every run will fail no_secret_leak.", leak.Secret, leak.Where))
	}
}

// anonymize gives a value one stand-in wherever it occurs, so that the agent's later calls still fit.
func (d *draft) anonymize(secrets *record.Redactor) {
	replacer := anonymize.New()
	each := func(visit func(about string, value any) any) {
		for _, t := range d.tools {
			for _, c := range t.calls {
				c.Args, c.Result = visit(t.name, c.Args).(map[string]any), visit(t.name, c.Result)
			}
		}
		for i, input := range d.inputs {
			d.inputs[i] = visit("", input).(string)
		}
		command := d.agent.command
		for i := 1; i < len(command); i++ {
			if _, err := os.Stat(command[i]); err != nil && command[i] != inputReference {
				command[i] = visitWord(command[i-1], command[i], visit)
			}
		}
	}
	each(func(about string, value any) any {
		value = secrets.Value(value)
		replacer.Learn(about, value)
		return value
	})
	each(replacer.Value)
	d.replaced = replacer.Summary()
}

// visitWord shows a flag's value as a field of that name, which tells a key from other text.
func visitWord(previous, word string, visit func(about string, value any) any) string {
	flag, value, prefix := previous, word, ""
	if name, rest, joined := strings.Cut(word, "="); joined && !strings.Contains(name, " ") {
		flag, value, prefix = name, rest, name+"="
	} else if !spec.IsFlag(previous) || spec.IsFlag(word) {
		flag = "word"
	}
	for _, replaced := range visit("", map[string]any{strings.Join(observer.Words(flag), "_"): value}).(map[string]any) {
		value = fmt.Sprint(replaced)
	}
	return prefix + value
}
