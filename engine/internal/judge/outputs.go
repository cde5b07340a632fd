package judge

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/facts"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// readsCutOutput returns an error if the condition reads a stream whose middle is gone: what it looks for may have been there.
func (t *trial) readsCutOutput(e *spec.Expr) error {
	for i, p := range t.Processes {
		var stream string
		switch {
		case p.Stdout.Omitted > 0 && (e.Uses("stdout") || e.Uses("said") || e.Uses("transcript") || e.Uses("output") && i == len(t.Processes)-1 && !endsInJSONLine(p.Stdout.Tail)):
			stream = "stdout"
		case p.Stderr.Omitted > 0 && e.Uses("stderr"):
			stream = "stderr"
		default:
			continue
		}
		return fmt.Errorf("the agent's %s is over the limit of %d MiB, so its middle was cut; have it print less, or check a file with a verify command", stream, record.MaxOutput>>20)
	}
	return nil
}

// endsInJSONLine reports whether the last line is whole and is JSON. It is then the output, whatever came before.
func endsInJSONLine(tail string) bool {
	tail = strings.TrimSpace(tail)
	start := strings.LastIndexByte(tail, '\n')
	return start >= 0 && json.Valid([]byte(tail[start:]))
}

// masked returns env with the secrets redacted in those of the names that the condition reads, or nil if they hold none.
func (t *trial) masked(e *spec.Expr, env condition.Env, names ...string) (safe condition.Env) {
	for _, name := range names {
		if e.Uses(name) && len(t.redactor.Leaks(env[name])) > 0 {
			if safe == nil {
				safe = maps.Clone(env)
			}
			safe[name] = t.redactor.Value(env[name])
		}
	}
	return safe
}

// explain gives the parts of a failed condition. Texts are worked out from redacted values,
// since lower(stdout) or stdout[:20] would leave a secret in a form that redaction misses.
func (t *trial) explain(e *spec.Expr, env condition.Env) []record.Value {
	values := facts.Explain(e, env, t.redactor)
	safe := t.masked(e, env, slices.Collect(maps.Keys(env))...)
	if safe == nil {
		return values
	}
	redacted := facts.Explain(e, safe, t.redactor)
	var shown []record.Value
	for _, value := range values {
		if !strings.Contains(value.Value, `"`) {
			shown = append(shown, value)
		} else if i := slices.IndexFunc(redacted, func(v record.Value) bool { return v.Expr == value.Expr }); i >= 0 {
			shown = append(shown, redacted[i])
		} else if listItem.MatchString(value.Expr) {
			shown = append(shown, value) // it is as the agent wrote it, so redaction finds its secrets
		}
	}
	return shown
}

var listItem = regexp.MustCompile(`^[\w.]+\[\d+\]$`)

// evaluate is [facts.Holds], but its error quotes no piece of a secret that the agent wrote.
func (t *trial) evaluate(e *spec.Expr, env condition.Env) (bool, error) {
	holds, err := facts.Holds(e, env)
	if err == nil {
		return holds, nil
	}
	if safe := t.masked(e, env, slices.Collect(maps.Keys(env))...); safe != nil {
		if _, err = facts.Holds(e, safe); err == nil {
			err = &facts.ExprError{Expr: e, Err: errors.New("it fails on a value that is secret, and so is not shown")}
		}
	}
	return false, err
}
