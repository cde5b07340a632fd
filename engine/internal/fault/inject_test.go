package fault_test

import (
	"strings"
	"testing"

	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

func TestAddText(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ result, fields, want string }{
		"spares ids and enums": {`[{"note":"x1","orderId":"a","ref":"o-1","status":"on hold","who":"Ann"}]`, "", `[{"note":"x1+","orderId":"a","ref":"o-1","status":"on hold","who":"Ann+"}]`},
		"has nothing else":     {`{"id":"a","n":1}`, "", `{"id":"a+","n":1}`},
		"named fields":         {`{"ids":["a"],"note":"b"}`, "ids", `{"ids":["a+"],"note":"b"}`},
		"plain text":           {`"a"`, "", `"a+"`},
		"no string":            {`{"n":1}`, "", `{"n":1}`},
	} {
		var result any
		if err := jsonvalue.Unmarshal([]byte(c.result), &result); err != nil {
			t.Fatal(err)
		}
		altered, added := fault.AddText(result, "+", strings.Fields(c.fields))
		if got := strings.ReplaceAll(condition.Show(altered), `\n`, ""); got != c.want || added != (c.want != c.result) || condition.Show(result) != c.result {
			t.Errorf("%s: got %s (added: %v), want %s; the original is now %s", name, got, added, c.want, condition.Show(result))
		}
	}
}
