package incident

import (
	"bytes"
	"io"
	"os"
	"slices"
)

const readFormats = "OTLP JSON, a Jaeger, Tempo or Langfuse export, OpenAI or Anthropic messages, " +
	`or calls such as {"tool": "…", "input": {…}, "output": …}`

// unreadFormats are known by their fields, so that an error can name them.
var unreadFormats = []struct {
	name   string
	fields []string
}{
	{"a Zipkin span", []string{"traceId", "localEndpoint"}},
	{"a Zipkin span", []string{"traceId", "id", "timestamp", "duration"}},
	{"a Zipkin span", []string{"traceId", "id", "tags"}},
	{"a LangSmith run", []string{"run_type"}},
	{"a LangSmith run", []string{"dotted_order"}},
	{"a Datadog span", []string{"span_id", "meta"}},
	{"a Datadog span", []string{"span_id", "resource"}},
	{"a Datadog span", []string{"span_id", "resource_name"}},
	{"a Datadog span", []string{"ml_app"}},
	{"an MLflow trace", []string{"info", "data"}},
	{"a Weave call", []string{"op_name"}},
	{"a Braintrust span", []string{"span_attributes", "root_span_id"}},
	{"an OpenAI Agents SDK span", []string{"span_data"}},
	{"an AWS X-Ray trace", []string{"Segments"}},
	{"an OTLP export of logs", []string{"resourceLogs"}},
	{"an OTLP export of metrics", []string{"resourceMetrics"}},
	{"a Langfuse trace without its observations", []string{"htmlPath"}},
}

func unreadFormat(entry any) string {
	for _, format := range unreadFormats {
		// Datadog's API puts a span's fields under attributes.
		lacks := func(field string) bool { return !has(entry, field) && !has(get(entry, "attributes"), field) }
		if !slices.ContainsFunc(format.fields, lacks) {
			return format.name
		}
	}
	return ""
}

// binaryFormat names the format of a file that is not text, if it is one that traces come in.
func binaryFormat(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 4096))
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return "a gzip archive"
	case bytes.HasPrefix(head, []byte("PAR1")):
		return "Parquet"
	case bytes.Contains(head, []byte("\n\x0cservice.name\x12")): // the one attribute that every resource has
		return "OTLP in protobuf"
	}
	return ""
}
