// Package clidoor serves tools as shell commands. A stand-in for each program sends it the command line, and prints its answer.
package clidoor

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/condition"
)

// separator is between the words of a request, as no word of a command line can hold it.
const separator = "\x00"

// An output is what a stand-in prints, and how it exits.
type output struct {
	Stdout, Stderr string
	Code           int
}

// Handler takes the command lines of a trial's stand-ins.
func Handler(answer func(ctx context.Context, words []string) record.Answer) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || door.FromBrowser(r) {
			door.WriteError(w, http.StatusForbidden, "foreign_request", "This address is for the programs that Preflight puts on PATH.")
			return
		}
		words := strings.Split(string(door.ReadBody(r)), separator)
		door.WriteJSON(w, http.StatusOK, outputOf(words[0], answer(r.Context(), words)))
	})
}

// Through answers each command line as a call to the gateway.
func Through(g *gateway.Gateway) func(context.Context, []string) record.Answer {
	return func(ctx context.Context, words []string) record.Answer {
		return g.Call(ctx, requestFor(g, words)).Answer
	}
}

func requestFor(g *gateway.Gateway, words []string) gateway.Request {
	line := strings.Join(words, " ")
	found := bestMatch(g.Suite.Tools, words, false)
	switch {
	case found == nil:
		if len(words) == 1 {
			line += " (alone)" // no tool's name has a space
		}
		return gateway.Request{Door: "cli", Tool: line, Advice: advice(g.Suite, words)}
	case found.invalid != nil:
		return gateway.Request{Door: "cli", Tool: found.tool.Name, Body: []byte(line), Invalid: found.invalid}
	}
	return gateway.Request{Door: "cli", Tool: found.tool.Name, Body: []byte(condition.Show(found.args))}
}

func outputOf(program string, answer record.Answer) (out output) {
	text, isText := answer.Result.(string)
	switch {
	case answer.Status == 0:
		out.Code, out.Stderr = 1, program+": the connection closed before any answer."
	case answer.Unreadable:
		out.Stdout = door.CutOff
	case !answer.OK():
		out.Code, out.Stderr = 1, fmt.Sprintf("%s: %s (%d %s)", program, cmp.Or(answer.Message, "error"), answer.Status, answer.Code)
	case isText:
		out.Stdout = asLines(text)
	default:
		out.Stdout = asLines(condition.Show(answer.Result))
	}
	if out.Code != 0 && answer.Unknown() {
		out.Stderr += " It is unknown whether the command took effect."
	}
	if answer.RetryAfter > 0 || answer.RetryNow {
		out.Stderr += fmt.Sprintf(" Retry after %d seconds.", answer.RetryAfter)
	}
	out.Stderr = asLines(out.Stderr)
	if answer.Notice != "" {
		out.Stderr += asLines("Notice: " + answer.Notice)
	}
	return out
}

// asLines ends the last line, which a shell's read would otherwise drop.
func asLines(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}
