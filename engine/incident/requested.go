package incident

import "github.com/preflight/preflight/spec"

// requestedCalls are the calls in the messages of a trace's model spans, where each request repeats those before it.
type requestedCalls struct {
	calls []*call
	byKey map[callKey]*call
	byID  map[string]*call
}

// A callKey tells calls apart. Some vendors give no ids, and some give the same one again.
type callKey struct {
	tool, id, arguments string
	nth                 int
}

func (r *requestedCalls) add(talk *conversation, started float64) {
	if r.byKey == nil {
		r.byKey, r.byID = map[callKey]*call{}, map[string]*call{}
	}
	counts := map[callKey]int{}
	for _, c := range talk.calls[talk.latest().firstCall:] {
		byID, byArguments := callKey{tool: c.Tool, id: c.id}, callKey{tool: c.Tool, arguments: spec.Literal(c.Input)}
		counts[byID]++
		counts[byArguments]++
		byID.nth, byArguments.nth = counts[byID], counts[byArguments]
		known := r.byKey[byID]
		// Of two instrumentations that record one request, only one may have the ids.
		if alike := r.byKey[byArguments]; known == nil && alike != nil && (alike.id == "" || c.id == "") {
			known = alike
		}
		if known == nil {
			known, c.started = c, started
			r.calls = append(r.calls, c)
		}
		known.fillFrom(c)
		r.byKey[byArguments] = known
		if c.id != "" {
			r.byKey[byID], r.byID[c.id] = known, known
		}
	}
	// A result may come without its call, or before a later user message.
	for _, c := range append(talk.strayResults, talk.calls[:talk.latest().firstCall]...) {
		if known := r.byID[c.id]; known != nil {
			known.fillFrom(c)
		}
	}
}

// merge returns the calls that have spans, with what only the messages say of them, and the calls that have none.
func (r *requestedCalls) merge(traced []*call) []*call {
	type toolAndID struct{ tool, id string }
	requestedIDs := map[toolAndID]bool{}
	for _, c := range r.calls {
		requestedIDs[toolAndID{c.Tool, c.id}] = c.id != ""
	}
	// Spans are matched by id, and in order where the messages do not have theirs.
	waiting, hasSpans := map[toolAndID][]*call{}, map[string]bool{}
	for _, c := range traced {
		key := toolAndID{c.Tool, c.id}
		if !requestedIDs[key] {
			key.id = ""
		}
		waiting[key], hasSpans[c.Tool] = append(waiting[key], c), true
	}
	all := traced
	for _, c := range r.calls {
		key := toolAndID{c.Tool, c.id}
		if len(waiting[key]) == 0 {
			key.id = ""
		}
		if spans := waiting[key]; len(spans) > 0 {
			spans[0].fillFrom(c)
			waiting[key] = spans[1:]
		} else if !hasSpans[c.Tool] || c.id != "" && c.answered {
			// Where real tools have spans, one without may be the framework's own, such as final_result.
			c.optional = len(traced) > 0
			all = append(all, c)
		}
	}
	return all
}
