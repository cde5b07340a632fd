package facts

import (
	"cmp"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
)

// MarkRefusal marks a real tool's success that holds a refusal, and gives it a code. The status and the result stay as they are.
func MarkRefusal(suite *spec.Suite, tool *spec.Tool, answer record.Answer) (_ record.Answer, err error) {
	if !answer.OK() {
		return answer, nil
	}
	fields, _ := answer.Result.(map[string]any)
	answer.Refused = fields["ok"] == false || fields["success"] == false
	if tool.RefusedWhen != nil {
		env := condition.Env{"result": answer.Result, "status": float64(cmp.Or(answer.RealStatus, answer.Status)), "var": suite.Vars}
		answer.Refused, err = Holds(tool.RefusedWhen, env)
	}
	if answer.Refused {
		inner, _ := fields["error"].(map[string]any)
		text := func(value any) string { s, _ := value.(string); return s }
		answer.Code = cmp.Or(text(inner["code"]), text(fields["code"]), text(fields["error"]), "refused")
		answer.Message = condition.Show(answer.Result)
	}
	return answer, err
}
