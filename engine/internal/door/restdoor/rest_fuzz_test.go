package restdoor

import (
	"encoding/json"
	"net/http"
	"net/url"
	"testing"

	"github.com/preflight/preflight/spec"
)

func FuzzREST(f *testing.F) {
	f.Add("/x/{id}.json", "/x/0%2F7.json", "n=1&ns[]=2", "application/x-www-form-urlencoded", "items[][n]=1&items[0][items][0][n]=2")
	f.Add("/x/{id}", "/x/1/", "", "multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"n\"\r\n\r\n4\r\n--b--\r\n")
	f.Add("/", "/", "ok=1", "application/json", `{"n": 1}`)
	schema := &spec.Schema{JSON: []byte(`{"properties": {"n": {"type": ["number", "null"]}, "ok": {"type": "boolean"},
		"ns": {"type": "array", "items": {"type": "integer"}}, "items": {"type": "array", "items": {"$ref": "#"}}}}`)}
	f.Fuzz(func(t *testing.T, route, path, query, kind, body string) {
		tool := &spec.Tool{Route: &spec.Route{Method: http.MethodPost, Path: route}, Input: schema}
		_, inPath := findRoute([]*spec.Tool{tool}, http.MethodPost, path)
		r := &http.Request{URL: &url.URL{RawQuery: query}, Header: http.Header{"Content-Type": {kind}}}
		if args, err := restArgs(tool, inPath, r, []byte(body)); err == nil {
			if _, err := json.Marshal(args); err != nil || args == nil {
				t.Errorf("%#v cannot go to the gateway: %v", args, err)
			}
		}
	})
}
