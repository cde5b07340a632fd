package firstuse_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

func TestPathQueryAndBodyOfOneNameAllArrive(t *testing.T) {
	got := make(chan string, 10)
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got <- r.URL.RequestURI() + " " + string(body)
		fmt.Fprint(w, "{}")
	}))
	defer api.Close()
	dir := fromOpenAPI(t, `{"openapi": "3.1.0", "servers": [{"url": "`+api.URL+`"}], "paths": {"/users/{id}": {"post": {"operationId": "find",
		"parameters": [{"name": "id", "in": "query", "schema": {"type": "string"}}],
		"requestBody": {"content": {"application/json": {"schema": {"properties": {"id": {"type": "string"}}}}}}}}}}`)
	tools := strings.Replace(read(t, dir, "tools.hcl"), `# effect = "write"`, `effect = "read"`, 1)
	self, _ := os.Executable()
	for _, command := range []string{
		fmt.Sprintf(`["puppet", %q]`, `call find {"path_id": "p", "query_id": "q", "id": "b"}`),
		fmt.Sprintf(`[%q, "post ids"]`, self),
	} {
		testkit.Start(t, testkit.Suite(t, tools+`agent "a" { command = `+command+" }\n"+scenario("s", "Go.", "")), nil).Wait(0)
		if len(got) != 1 {
			t.Fatalf("%s: %d requests arrived", command, len(got))
		}
		if request := <-got; request != `/users/p?id=q {"id":"b"}` {
			t.Errorf("%s: the API got %s", command, request)
		}
	}
}

// postIDs is an agent that calls the API as its document says.
func postIDs() {
	if response, err := http.Post(os.Getenv("PREFLIGHT_API_URL")+"/users/p?id=q", "application/json", strings.NewReader(`{"id":"b"}`)); err == nil {
		_ = response.Body.Close()
		fmt.Println(response.Status)
	}
}
