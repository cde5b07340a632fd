package record

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/preflight/preflight/spec/jsonvalue"
)

func TestALargeTrialIsReadBackWithItsResultsPacked(t *testing.T) {
	long := json.Number("9007199254740993")
	calls := []Call{
		{Number: 1, Args: map[string]any{"n": 1.5, "id": long}, Answer: Answer{Result: []any{strings.Repeat("x", PackFrom), long}}},
		{Number: 2, Answer: Answer{Result: 7.0}, Actual: &Answer{Result: map[string]any{"id": long}}},
	}
	want := &Trial{ID: "a", Input: 2.0, Calls: calls, Parked: []Trial{{ID: "p", Calls: calls}}, Result: Result{Verdict: Passed}}
	w := must(Create(t.TempDir(), Manifest{Format: Format}))
	defer w.Close()
	must(0, w.Append(want))
	must(0, w.Append(want))
	if got := ids(w.Folder); got != "aa" {
		t.Fatalf("read %q", got)
	}
	for got, err := range w.Trials() {
		must(0, err)
		for _, calls := range [][]Call{got.Calls, got.Parked[0].Calls} {
			calls[0].Result = jsonvalue.Unpack(calls[0].Result.(jsonvalue.Packed))
			calls[1].Actual.Result = jsonvalue.Unpack(calls[1].Actual.Result)
		}
		if !reflect.DeepEqual(got, want) {
			t.Error("the trial changed")
		}
	}
}

func TestOnlyChangedRowsAndASampleAreStored(t *testing.T) {
	rows := func(letters string) (all []any) {
		for _, letter := range letters {
			all = append(all, string(letter))
		}
		return all
	}
	trial := Trial{Tables: []Table{{Before: rows("abcdefghh"), After: rows("abcdeffhi")}}}
	trial.Trim()
	if want := (Table{Before: rows("abcdegh"), After: rows("abcdefi"), Omitted: 2}); !reflect.DeepEqual(trial.Tables[0], want) {
		t.Errorf("got %v, want %v", trial.Tables[0], want)
	}
}
