package jsonvalue

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestANumberKeepsEveryDigit(t *testing.T) {
	for text, want := range map[string]any{
		"1.50": 1.5, "15e-1": 1.5, "0e999": 0.0, "9007199254740992": float64(1 << 53), "1e300": 1e300, "0.30000000000000004": 0.30000000000000004,
		"9007199254740993":        json.Number("9007199254740993"),
		"1900000000000000000":     json.Number("1900000000000000000"),
		"1.9e18":                  json.Number("1900000000000000000"),
		"-1900000000000000001.00": json.Number("-1900000000000000001"),
		"1000000000000000000000":  json.Number("1000000000000000000000"),
		"0.100000000000000000001": json.Number("0.100000000000000000001"),
		"1e600000000":             json.Number("1e600000000"),
		"1e-400":                  json.Number("1e-400"),
		"1e99999999999":           json.Number("1e99999999999"),
	} {
		if got := Number(text); got != want {
			t.Errorf("%s is %#v, want %#v", text, got, want)
		}
	}
}

func TestUnmarshalReachesEveryInterface(t *testing.T) {
	type inner struct{ Result any }
	type outer struct {
		inner
		Args  map[string]any
		Calls []*inner
		Named map[string]inner
	}
	const id = json.Number("1900000000000000001")
	var got outer
	err := Unmarshal([]byte(`{"Result": 1, "Args": {"a": [1900000000000000001, null], "b": null}, "Calls": [{"Result": 2.50}], "Named": {"n": {"Result": 3}}}`), &got)
	want := outer{inner{1.0}, map[string]any{"a": []any{id, nil}, "b": nil}, []*inner{{2.5}}, map[string]inner{"n": {3.0}}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
}

func TestUnmarshalRefusesWhatIsNotOneValue(t *testing.T) {
	for _, text := range []string{"", `{"a":`, "1 2", "{} x"} {
		if err := Unmarshal([]byte(text), new(any)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
