package spec

import (
	"fmt"
	"time"

	"github.com/preflight/preflight/spec/internal/suggest"
)

// Resilience is what a scenario expects of the way that an agent retries. What is nil is not expected.
type Resilience struct {
	Label        string // a tool's name, or a glob
	Tools        []string
	MaxRetries   *Expected[int]
	Backoff      Backoff
	Circuit      *Expected[Circuit]
	GiveUpWithin *Expected[time.Duration]
	MaxInFlight  *Expected[int]
}

// Backoff is what is expected of the waits between retries.
type Backoff struct {
	Grows, Jitter *Expected[bool]
	Factor        *Expected[float64]
	Cap           *Expected[time.Duration]
}

// A Circuit stops the calls to a tool that keeps failing.
type Circuit struct {
	OpensAfter int
	StaysOpen  time.Duration // 0 for as long as the agent runs
}

func decodeResilience(b *block) (all []Resilience) {
	b.each("resilience", named, func(b *block) {
		r := Resilience{
			Label: b.label, Tools: toolsOfLabel(b),
			MaxRetries: expectedCount(b, "max_retries", 0), MaxInFlight: expectedCount(b, "max_in_flight", 1),
			GiveUpWithin: expectedDuration(b, "give_up_within"),
		}
		b.each("backoff", single, func(b *block) { r.Backoff = decodeBackoff(b) })
		b.each("circuit", single, func(b *block) {
			b.require("opens_after")
			circuit := Circuit{b.count("opens_after", 1, 1, maxCalls), b.duration("stays_open", 0, time.Millisecond)}
			r.Circuit = &Expected[Circuit]{Want: circuit, Source: b.source()}
		})
		if len(b.syntax.Body.Attributes)+len(b.syntax.Body.Blocks) == 0 {
			b.fail(b.syntax.DefRange(), b.String()+" expects nothing", "Add max_retries, give_up_within, max_in_flight, a backoff block or a circuit block.")
		}
		all = append(all, r)
	})
	return all
}

func toolsOfLabel(b *block) []string {
	tools := b.toolsMatching(b.label)
	if tools == nil {
		b.fail(b.syntax.LabelRanges[0], fmt.Sprintf("%q matches no tool", b.label), "%s", suggest.Hint(b.label, b.toolNames))
	}
	return tools
}

func decodeBackoff(b *block) Backoff {
	backoff := Backoff{Cap: expectedDuration(b, "cap")}
	if b.flag("grows", false) {
		backoff.Grows = expected(b, "grows", true)
	}
	if b.flag("jitter", false) {
		backoff.Jitter = expected(b, "jitter", true)
	}
	if factor, ok := b.number("factor"); ok {
		backoff.Factor = expected(b, "factor", factor)
		if factor <= 1 {
			b.fail(b.place("factor"), fmt.Sprintf("factor cannot be %v", factor), "Use a number above 1: 2 says that each wait is twice the last.")
		}
	}
	if backoff == (Backoff{}) {
		b.fail(b.syntax.DefRange(), "backoff expects nothing", "Add grows = true, jitter = true, a factor or a cap.")
	}
	return backoff
}

func expectedCount(b *block, name string, least int) *Expected[int] {
	if n := b.count(name, -1, least, maxCalls); n >= 0 {
		return expected(b, name, n)
	}
	return nil
}

func expectedDuration(b *block, name string) *Expected[time.Duration] {
	if d := b.duration(name, 0, time.Millisecond); d > 0 {
		return expected(b, name, d)
	}
	return nil
}
