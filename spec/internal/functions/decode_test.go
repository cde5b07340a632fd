package functions

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func asJSON(t *testing.T, value cty.Value, err error) string {
	t.Helper()
	if err == nil {
		value, err = stdlib.JSONEncode(value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value.AsString()
}

func TestYAMLKeepsWhatOnlyLooksLikeAnotherType(t *testing.T) {
	for _, text := range strings.Fields(`NO no y N on off Yes 02134 007 00.5 +4712345678 2024-03-01 2024-03-01T10:00:00Z 12:30 1_000 0b11 1.2.3
		0x52908400098527886E0F7030069857D2E4169EE7 e3 -a = <<`) {
		value, err := decodeYAML("v: " + text)
		if err != nil || !value.GetAttr("v").RawEquals(cty.StringVal(text)) {
			t.Errorf("%s became %#v, %v", text, value, err)
		}
	}
}

func TestYAMLValues(t *testing.T) {
	for text, want := range map[string]string{
		"[0, -5, 1.50, .5, +1.5, 1e3, 0o17, 0x1F, 1234567890123456789]":                      "[0,-5,1.5,0.5,1.5,1000,15,31,1234567890123456789]",
		"[true, False, null, ~, 'true', \"1\", '']":                                          `[true,false,null,null,"true","1",""]`,
		"[!!str 1, !!int 007, !!float '2', !!bool true]":                                     `["1",7,2,true]`,
		"{no: 1, 007: 2, 1.0: 3, null: 4, '<<': 5}":                                          `{"007":2,"1.0":3,"\u003c\u003c":5,"no":1,"null":4}`,
		"a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 0, <<: [*a, *b]}\nd: {<<: *b, z: 3}": `{"a":{"x":1,"y":1},"b":{"y":2,"z":2},"c":{"x":0,"y":1,"z":2},"d":{"y":2,"z":3}}`,
		"%YAML 1.2\n---\na: &n NO\nb: *n\nc: []\nd: {}":                                      `{"a":"NO","b":"NO","c":[],"d":{}}`,
	} {
		value, err := decodeYAML(text)
		if got := asJSON(t, value, err); got != want {
			t.Errorf("%s = %s, want %s", text, got, want)
		}
	}
}

func TestDecodingRefusesWhatWouldLoseAValue(t *testing.T) {
	for _, c := range []struct {
		decode     func(string) (cty.Value, error)
		text, want string
	}{
		{decodeYAML, "a: 1\nb: 2\n'a': 3", `line 3 repeats the key "a" of line 1`},
		{decodeYAML, "- x:\n    1: a\n    '1': b", `line 3 repeats the key "1" of line 2`},
		{decodeYAML, "a: 1\nsha: 12e3456", "line 2: this number is too large or too small for JSON; put it in quotes"},
		{decodeYAML, "a: .nan", "JSON cannot hold"},
		{decodeYAML, "a: !Ref b", "the tag !Ref"},
		{decodeYAML, "a: !!bool no", "is no !!bool"},
		{decodeYAML, "<<: 1", "not a mapping"},
		{decodeYAML, "a: {{ name }}", "as a key"},
		{decodeYAML, "a: &a [*a]", "nested more than"},
		{DecodeJSON, "[{\"a\": 1},\n{\"a\": 1,\n\"\\u0061\": 2}]", `line 3 repeats the key "a" of line 2`},
		{DecodeJSON, `{"\u00e9": 1, "e\u0301": 2}`, "repeats the key"},
		{DecodeJSON, "[\n1e999999999]", "line 2: "},
	} {
		if _, err := c.decode(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.text, err, c.want)
		}
	}
}
