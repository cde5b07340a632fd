package display

import (
	"slices"
	"testing"

	"github.com/preflight/preflight/spec/jsonvalue"
)

func TestAnApproverSeesEveryDigit(t *testing.T) {
	var args map[string]any
	if err := jsonvalue.Unmarshal([]byte(`{"id": 1234567890123456789, "lines": [{"amount": 0.1000000000000000000001}]}`), &args); err != nil {
		t.Fatal(err)
	}
	if got, want := Args(args), []string{"id: 1234567890123456789", `lines: [{"amount":0.1000000000000000000001}]`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
