package restdoor

import (
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/preflight/preflight/spec"
)

func TestRESTArguments(t *testing.T) {
	tool := &spec.Tool{IdempotencyKey: "key", Route: &spec.Route{Method: "POST", Path: "/x/{id}.json"}, Input: &spec.Schema{JSON: []byte(`{
		"$defs": {"item": {"properties": {"n": {"type": "integer"}}}},
		"properties": {
			"id": {"type": "string"}, "key": {"type": "string"}, "n": {"type": ["number", "null"]}, "ok": {"type": "boolean"},
			"items": {"type": "array", "items": {"$ref": "#/$defs/item"}}, "ns": {"type": "array", "items": {"type": "integer"}},
			"meta": {"type": "object"}, "end": {"anyOf": [{"type": "string", "enum": ["now"]}, {"type": "integer"}]}}}`)}}
	const form = "application/x-www-form-urlencoded"
	for _, c := range []struct{ query, kind, body, want string }{
		{"n=1.5&ok=True", "", "", `{"n":1.5,"ok":true}`},
		{"n=&ns=&meta=", "", "", `{"meta":{},"n":null,"ns":[]}`},
		{"n=NaN&ok=maybe", "", "", `{"n":"NaN","ok":"maybe"}`},
		{"n=12345678901234567891", "", "", `{"n":12345678901234567891}`},
		{"ns=1", "", "", `{"ns":[1]}`},
		{"ns=1&ns=1", "", "", `{"ns":[1,1]}`},
		{"ns[]=1&ns[]=2", "", "", `{"ns":[1,2]}`},
		{"end=now", "", "", `{"end":"now"}`},
		{"end=5", "", "", `{"end":5}`},
		{"", form, "items%5B1%5D%5Bn%5D=2&items[0][n]=1&meta[0]=a+b", `{"items":[{"n":1},{"n":2}],"meta":{"0":"a b"}}`},
		{"", form, "items[][n]=1&items[][s]=1&items[][n]=2", `{"items":[{"n":1,"s":"1"},{"n":2}]}`},
		{"", form, "ns[999999999]=1", `{"ns":{"999999999":"1"}}`},
		{"", form, `meta={"a":1}`, `{"meta":{"a":1}}`},
		{"", "application/json", "\uFEFF" + `{"n":1}`, `{"n":1}`},
		{"n=1", "application/json", `{"n":1,"ok":"true"}`, `{"n":1,"ok":"true"}`},
		{"", "multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"n\"\r\n\r\n4\r\n--b--\r\n", `{"n":4}`},
		{"", "multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"n\"\r\n\r\n4", "the multipart form is broken"},
		{"n=1&n=2", "", "", "n has conflicting values"},
		{"n=1", "application/json", `{"n":2}`, "n has conflicting values"},
		{"meta=a&meta[b]=c", "", "", "meta has conflicting values"},
		{"id=other", "", "", "id has conflicting values"},
		{"key=other", "", "", "key has conflicting values"},
		{"", "application/json", "[1]", `{"body":[1]}`},
		{"", "text/csv", "a,b", `{"body":"a,b"}`},
		{"", "application/json", "{oops", "the body is neither a JSON object nor a form"},
		{"", form, "a=%zz", "parameter 1 has a broken % escape"},
		{"", form, "a" + strings.Repeat("[a]", 99) + "=1", "a is nested more than 32 deep"},
		{"", form, strings.Repeat("a=1&", 10_001), "there are more than 10000 parameters"},
	} {
		r := httptest.NewRequest("POST", "/x/0%2F7.json?"+c.query, nil)
		r.Header.Set("Content-Type", c.kind)
		r.Header.Set("Idempotency-Key", "k")
		_, inPath := findRoute([]*spec.Tool{tool}, r.Method, r.URL.EscapedPath())
		args, err := restArgs(tool, inPath, r, []byte(c.body))
		if err != nil {
			if err.Error() != c.want {
				t.Errorf("%.80v: %v", c, err)
			}
			continue
		}
		id, key := args["id"], args["key"]
		delete(args, "id")
		delete(args, "key")
		if got, _ := json.Marshal(args); string(got) != c.want || id != "0/7" || key != "k" {
			t.Errorf("%.80v: got %s, with id %v and key %v", c, got, id, key)
		}
	}
}

func findRoute(tools []*spec.Tool, method, path string) (*spec.Tool, []param) {
	best := append(findRoutes(tools, method, "", path), candidate{})[0]
	return best.tool, best.inPath
}
