package incident

import "maps"

func isLangfuseTrace(entry any) bool { return getList(entry, "observations") != nil }

// The API and the UI write camelCase, and exports to blob storage snake_case.
func isLangfuseObservation(entry any) bool {
	return has(entry, "type") && get(entry, "traceId", "trace_id") != nil && get(entry, "startTime", "start_time") != nil
}

// langfuseSpans reads a trace with its observations. The API gives them inside the trace, and the UI beside it.
func langfuseSpans(entry any) []*span {
	trace := entry
	if has(entry, "trace") {
		trace = get(entry, "trace")
	}
	root := &span{trace: getText(trace, "id"), attributes: map[string]any{"langfuse.trace.input": get(trace, "input")}}
	spans := []*span{root}
	for _, observation := range getList(entry, "observations") {
		s := langfuseSpan(observation)
		if s.trace == "" {
			s.trace = root.trace
		}
		spans = append(spans, s)
	}
	return spans
}

// langfuseSpan gives an observation the attributes that Langfuse's SDKs send over OTLP.
func langfuseSpan(observation any) *span {
	attributes := map[string]any{
		"langfuse.observation.type":   get(observation, "type"),
		"langfuse.observation.input":  get(observation, "input"),
		"langfuse.observation.output": get(observation, "output"),
	}
	// What came from another instrumentation keeps its own attributes in the metadata.
	original, _ := decoded(get(decoded(get(observation, "metadata")), "attributes")).(map[string]any)
	maps.Copy(attributes, original)
	return &span{
		trace:      getText(observation, "traceId", "trace_id"),
		id:         getText(observation, "id"),
		parent:     getText(observation, "parentObservationId", "parent_observation_id"),
		name:       getText(observation, "name"),
		started:    getTime(observation, "startTime", "start_time"),
		attributes: attributes,
		failed:     get(observation, "level") == "ERROR",
		message:    getText(observation, "statusMessage", "status_message"),
	}
}
