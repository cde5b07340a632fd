package protocols_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/preflight/preflight/cmd/preflight/internal/testkit"
)

const tracedSuite = `
agent "a" { command = ["puppet", "print $TRACEPARENT", "call look {}"] }
tool "look" {
  effect = "read"
  simulate {}
}
scenario "s" {
  category = "happy_path"
  trials   = 3
  expect { outcome = "completed" }
}`

func parentOf(run *testkit.Run, trial int) string {
	line, _, _ := strings.Cut(run.Trials()[trial].Processes[0].Stdout.String(), "\n")
	return line
}

func TestEachTrialIsOneTraceThatTheAgentCanJoin(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	children, roots := map[string][]string{}, map[string]string{}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var data otlp.TracesData
		if body, _ := io.ReadAll(r.Body); r.URL.Path != "/v1/traces" || proto.Unmarshal(body, &data) != nil {
			t.Errorf("%s got %q", r.URL.Path, body)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		for _, span := range data.ResourceSpans[0].ScopeSpans[0].Spans {
			parent := fmt.Sprintf("00-%x-%x-01", span.TraceId, span.ParentSpanId)
			children[parent], roots[fmt.Sprintf("00-%x-%x-01", span.TraceId, span.SpanId)] = append(children[parent], span.Name), span.Name
		}
	}))
	defer collector.Close()
	endpoint := "OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL

	for _, env := range [][]string{nil, {endpoint, "OTEL_SDK_DISABLED=true"}, {endpoint, "OTEL_TRACES_EXPORTER=none"}} {
		if parent := parentOf(testkit.Start(t, testkit.Suite(t, tracedSuite), env).Wait(0), 0); parent != "" || len(roots) > 0 {
			t.Fatalf("with %v, the agent got %q and the collector %v", env, parent, roots)
		}
	}
	run := testkit.Start(t, testkit.Suite(t, tracedSuite), []string{endpoint}).Wait(0)
	for i := range 3 {
		if parent := parentOf(run, i); roots[parent] != "trial s" || fmt.Sprint(children[parent]) != "[invoke_agent a execute_tool look]" {
			t.Errorf("the agent got %q, and the collector %v", parent, children)
		}
	}
}

func TestACollectorThatRefusesOnlyWarns(t *testing.T) {
	t.Parallel()
	collector := httptest.NewServer(http.NotFoundHandler())
	defer collector.Close()
	if run := testkit.Start(t, testkit.Suite(t, tracedSuite), []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + collector.URL}).Wait(0); !strings.Contains(run.Stdout, "traces were not exported") {
		t.Error(run.Stdout)
	}
}
