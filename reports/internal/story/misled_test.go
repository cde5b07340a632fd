package story

import (
	"strings"
	"testing"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/jsonvalue"
)

func TestMisledIsTheSameForAbridgedCalls(t *testing.T) {
	ok := func(result any) record.Answer { return record.Answer{Status: 200, Result: result} }
	long := strings.Repeat("x", 20_000)
	packed := func(end string) any { return jsonvalue.Pack([]any{long, end}) }
	for name, c := range map[string]struct {
		call record.Call
		want bool
	}{
		"in process, as it was":      {record.Call{Inferred: true, Applied: true, Answer: ok("a")}, false},
		"in process, replaced":       {record.Call{Inferred: true, Applied: true, Fault: "replace", Answer: ok("a"), Actual: new(ok("b"))}, true},
		"in process, stale":          {record.Call{Door: "in_process", Fault: "stale_read", Answer: ok("a")}, true},
		"replaced by the same":       {record.Call{Applied: true, Fault: "replace", Answer: ok("a"), Actual: new(ok("a"))}, false},
		"a write replaced by a no":   {record.Call{Effect: "write", Fault: "replace", Answer: record.Answer{Status: 200, Refused: true}}, false},
		"long lists that are equal":  {record.Call{Fault: "stale_read", Answer: ok(packed("a")), Actual: new(ok(packed("a")))}, false},
		"long lists with other ends": {record.Call{Fault: "stale_read", Answer: ok(packed("a")), Actual: new(ok(packed("b")))}, true},
		"long texts with other ends": {record.Call{Fault: "inject", Answer: ok(long + "a"), Actual: new(ok(long))}, true},
	} {
		trial := &record.Trial{Calls: []record.Call{c.call}}
		whole := Misled(&trial.Calls[0])
		Abridge(trial)
		if abridged := Misled(&trial.Calls[0]); whole != c.want || abridged != c.want {
			t.Errorf("%s: misled is %v, and %v once abridged", name, whole, abridged)
		}
	}
}
