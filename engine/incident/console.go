package incident

import "cmp"

func isConsoleSpan(entry any) bool { return has(get(entry, "context"), "span_id") }

// consoleSpan reads a span as OpenTelemetry's console exporter for Python prints it, and as Phoenix lists it.
func consoleSpan(entry any) *span {
	context, status := get(entry, "context"), get(entry, "status")
	attributes, _ := get(entry, "attributes").(map[string]any)
	s := &span{
		trace:      getText(context, "trace_id"),
		id:         getText(context, "span_id"),
		parent:     getText(entry, "parent_id"),
		name:       getText(entry, "name"),
		started:    getTime(entry, "start_time"),
		attributes: attributes,
		failed:     get(status, "status_code") == "ERROR" || get(entry, "status_code") == "ERROR",
		message:    cmp.Or(getText(status, "description"), getText(entry, "status_message")),
	}
	if kind := get(entry, "span_kind"); kind != nil && attributes != nil {
		attributes["openinference.span.kind"] = kind
	}
	for _, event := range getList(entry, "events") {
		s.addEvent(get(event, "attributes"))
	}
	return s
}
