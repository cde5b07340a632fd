package incident

import "cmp"

func isJaegerTrace(entry any) bool { return has(entry, "traceID") && has(entry, "spans") }

// jaegerSpans reads a trace as Jaeger's UI downloads it.
func jaegerSpans(trace any) (spans []*span) {
	for _, entry := range getList(trace, "spans") {
		tags := jaegerTags(getList(entry, "tags"))
		s := &span{
			trace:      cmp.Or(getText(entry, "traceID"), getText(trace, "traceID")),
			id:         getText(entry, "spanID"),
			name:       getText(entry, "operationName"),
			started:    getNumber(entry, "startTime") * 1000,
			attributes: tags,
			failed:     decoded(tags["error"]) == true || tags["otel.status_code"] == "ERROR",
			message:    getText(tags, "otel.status_description"),
		}
		for _, reference := range getList(entry, "references") {
			if get(reference, "refType") == "CHILD_OF" {
				s.parent = cmp.Or(s.parent, getText(reference, "spanID"))
			}
		}
		for _, log := range getList(entry, "logs") {
			s.addEvent(jaegerTags(getList(log, "fields")))
		}
		spans = append(spans, s)
	}
	return spans
}

func jaegerTags(pairs []any) map[string]any {
	tags := make(map[string]any, len(pairs))
	for _, pair := range pairs {
		tags[getText(pair, "key")] = get(pair, "value")
	}
	return tags
}
