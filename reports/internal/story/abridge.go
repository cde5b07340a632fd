package story

import (
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// An excerpt is the start of a long result's JSON.
type excerpt string

// A cutText is the start of a long result that is a text.
type cutText string

func isCut(result any) bool {
	switch result.(type) {
	case excerpt, cutText:
		return true
	}
	return false
}

// Abridge cuts the results of a large trial to what is told of them, so that it can be held beside others.
func Abridge(t *record.Trial) {
	for i := range t.Calls {
		c := &t.Calls[i]
		if c.Actual != nil && sameAnswer(c.Actual, &c.Answer) {
			c.Actual = &c.Answer // results cannot be compared once they are cut
		} else if c.Actual != nil {
			c.Actual.Result = abridged(c.Actual.Result)
		}
		c.Result = abridged(c.Result)
	}
	for i := range t.Parked {
		Abridge(&t.Parked[i])
	}
}

func abridged(result any) any {
	const longestPacked, longestText = 1000, 16 << 10 // bytes
	switch v := result.(type) {
	case jsonvalue.Packed:
		if len(v) > longestPacked {
			return excerpt(prose.Clip(string(v), longestPacked))
		}
	case string:
		if len(v) > longestText {
			return cutText(prose.Clip(v, longestText))
		}
	}
	return result
}

func resultSpan(result any) Span {
	result = abridged(result)
	if text, cut := result.(excerpt); cut {
		return Quoted.of(string(text))
	}
	if text, cut := result.(cutText); cut {
		return Data.of(string(text))
	}
	return Data.of(result)
}
