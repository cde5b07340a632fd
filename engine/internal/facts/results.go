package facts

import (
	"strings"

	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// unpackResults unpacks, in place, the results of a large trial's calls, but only for an expression that may look into them.
// Packed ones are equal when their values are, and give the same JSON.
func unpackResults(e *spec.Expr, env condition.Env) {
	mentions := func(word string) bool { return strings.Contains(e.Text, word) }
	if !mentions("result") && !mentions("values") && !mentions("toPairs") {
		return
	}
	for _, list := range []string{"calls", "effects"} {
		if !mentions(list) && !mentions("$env") {
			continue
		}
		calls, _ := env[list].([]any)
		for _, call := range calls {
			fields, _ := call.(map[string]any)
			if packed, is := fields["result"].(jsonvalue.Packed); is {
				fields["result"] = jsonvalue.Unpack(packed)
			}
		}
	}
}
