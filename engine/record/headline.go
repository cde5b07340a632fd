package record

import (
	"cmp"
	"fmt"
	"strings"
)

// ConditionIsFalse is the message of a failed condition that has none of its own.
const ConditionIsFalse = "the condition is false"

// Headline says in one line what went wrong. A condition with no message is told by its name and values.
func (f Finding) Headline() string {
	line := OneLine(cmp.Or(f.Gist, f.Message))
	if line == ConditionIsFalse {
		return strings.TrimSuffix(f.Check+" failed: "+SayValues(f.Values), ": ")
	}
	return line
}

// OneLine returns a message's first line. One that introduces a program's output gets the last line of that, where causes usually are.
func OneLine(message string) string {
	first, rest, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if rest == "" || !strings.HasSuffix(first, ":") {
		return first
	}
	return first + " " + strings.TrimSpace(rest[strings.LastIndex(rest, "\n")+1:])
}

// Title is a headline with the name of its check before it, once.
func Title(check, headline string) string {
	if check == "" || strings.HasPrefix(headline, check+" failed") {
		return headline
	}
	return check + ": " + headline
}

// ValuesBeside returns the values to list under a message: none, if it is just the only one.
func ValuesBeside(message string, values []Value) []Value {
	if len(values) == 1 && message == values[0].Expr+" is "+values[0].Value {
		return nil
	}
	return values
}

// SayValues words the first few parts of a condition, as in "len(state.bookings) is 2".
func SayValues(values []Value) string {
	const most = 3
	short := func(text string) string {
		text = strings.Join(strings.Fields(text), " ")
		if start := fmt.Sprintf("%.120s", text); start != text {
			return start + "…"
		}
		return text
	}
	var said []string
	for _, v := range values[:min(len(values), most)] {
		said = append(said, short(v.Expr)+" is "+short(v.Value))
	}
	if len(values) > most {
		said = append(said, "…")
	}
	return strings.Join(said, ", ")
}
