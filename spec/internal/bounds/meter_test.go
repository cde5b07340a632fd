package bounds

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

func TestASpentMeterNeverGivesNothingInSilence(t *testing.T) {
	m, one := &Meter{total: maxSuiteItems - 1}, &hclsyntax.LiteralValueExpr{Val: cty.True}
	if value, diags := m.Value(one, nil); diags != nil || !value.RawEquals(cty.True) {
		t.Fatalf("at the limit: %#v, %v", value, diags)
	}
	for range 2 {
		if _, diags := m.Value(one, nil); !diags.HasErrors() || !strings.Contains(diags.Error(), "add up to") {
			t.Errorf("past the limit: %v", diags)
		}
	}
}
