package incident

import (
	"encoding/base64"
	"encoding/hex"
	"strings"
)

// otlpSpans reads OTLP's resourceSpans, which Tempo calls batches.
// Protobuf's own JSON reader would not do, as OTLP writes ids in hex.
func otlpSpans(resources []any) (spans []*span) {
	for _, resource := range resources {
		for _, scope := range getList(resource, "scopeSpans", "scope_spans", "instrumentationLibrarySpans") {
			for _, entry := range getList(scope, "spans") {
				spans = append(spans, otlpSpan(entry))
			}
		}
	}
	return spans
}

func otlpSpan(entry any) *span {
	status := get(entry, "status")
	code := getText(status, "code")
	s := &span{
		trace:      hexID(getText(entry, "traceId", "trace_id")),
		id:         hexID(getText(entry, "spanId", "span_id")),
		parent:     hexID(getText(entry, "parentSpanId", "parent_span_id")),
		name:       getText(entry, "name"),
		started:    getNumber(entry, "startTimeUnixNano", "start_time_unix_nano"),
		attributes: otlpAttributes(getList(entry, "attributes")),
		failed:     code == "2" || code == "STATUS_CODE_ERROR",
		message:    getText(status, "message"),
	}
	for _, event := range getList(entry, "events") {
		s.addEvent(otlpAttributes(getList(event, "attributes")))
	}
	return s
}

// hexID gives an id as a trace viewer shows it. Tempo and protobuf's JSON writers use base64.
func hexID(id string) string {
	if raw, err := base64.StdEncoding.DecodeString(id); err == nil && strings.HasSuffix(id, "=") {
		return hex.EncodeToString(raw)
	}
	return id
}

func otlpAttributes(pairs []any) map[string]any {
	attributes := make(map[string]any, len(pairs))
	for _, pair := range pairs {
		attributes[getText(pair, "key")] = otlpValue(get(pair, "value"))
	}
	return attributes
}

func otlpValue(value any) any {
	if array := get(value, "arrayValue", "array_value"); array != nil {
		items := []any{}
		for _, item := range getList(array, "values") {
			items = append(items, otlpValue(item))
		}
		return items
	}
	if object := get(value, "kvlistValue", "kvlist_value"); object != nil {
		return otlpAttributes(getList(object, "values"))
	}
	if number := get(value, "intValue", "int_value", "doubleValue", "double_value"); number != nil {
		return decoded(number)
	}
	return get(value, "stringValue", "string_value", "boolValue", "bool_value")
}
