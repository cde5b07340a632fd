// Package facts joins the suite's expressions to the record: it shows records
// to expressions, and puts what went wrong in them into the record's words.
package facts

import (
	"errors"
	"fmt"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// An ExprError is an expression that could not be evaluated.
type ExprError struct {
	Expr *spec.Expr
	Err  error
}

func (e *ExprError) Error() string {
	return fmt.Sprintf("`%s` cannot be evaluated: %v", e.Expr.Text, e.Err)
}

// Holds evaluates a condition. An absent one holds.
func Holds(e *spec.Expr, env condition.Env) (bool, error) {
	if e == nil {
		return true, nil
	}
	holds, err := e.Bool(env)
	if err != nil {
		return false, &ExprError{e, err}
	}
	return holds, nil
}

// Value evaluates an expression.
func Value(e *spec.Expr, env condition.Env) (any, error) {
	value, err := e.Value(env)
	if err != nil {
		return nil, &ExprError{e, err}
	}
	return value, nil
}

// Explain returns the parts of an expression and what they came to.
func Explain(e *spec.Expr, env condition.Env, redactor *record.Redactor) []record.Value {
	if e == nil {
		return nil
	}
	var values []record.Value
	for _, value := range e.Explain(env, redactor.String) {
		values = append(values, record.Value(value))
	}
	return values
}

// Culprits returns the numbers of the calls that decided a condition, such as those for which an all(…) is false.
func Culprits(e *spec.Expr, env condition.Env) []int {
	numbers := callNumbers(e.Culprits(env))
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// callNumbers also looks into lists, which is what the items of groupBy are.
func callNumbers(items []any) (numbers []int) {
	for _, item := range items {
		switch v := item.(type) {
		case []any:
			numbers = append(numbers, callNumbers(v)...)
		case map[string]any:
			if number, ok := v["number"].(float64); ok && v["committed"] != nil && v["started_ms"] != nil {
				numbers = append(numbers, int(number))
			}
		}
	}
	return numbers
}

// Problem words an error for the record, at its expression if it has one.
func Problem(err error, otherwise spec.Source) record.Problem {
	if failed, ok := errors.AsType[*ExprError](err); ok {
		otherwise = failed.Expr.Source
	}
	return record.Problem{Message: err.Error(), Source: record.Source(otherwise)}
}

// Call returns a call as expressions see it.
func Call(c *record.Call) map[string]any {
	// A committed call's result is the true one, even if the agent never saw it.
	result := c.Result
	if c.Committed && c.Actual != nil {
		result = c.Actual.Result
	}
	return map[string]any{
		"number": float64(c.Number), "tool": c.Tool, "effect": c.Effect, "agent": c.Agent, "args": c.Args,
		"status": float64(c.Status), "code": c.Code, "result": result,
		"committed": c.Committed, "fault": c.Fault,
		"started_ms": c.StartedMS, "ended_ms": c.EndedMS,
	}
}
