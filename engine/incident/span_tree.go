package incident

import (
	"cmp"
	"slices"
)

// A spanTree finds the calls among the spans of one trace.
type spanTree struct {
	children map[string][]*span // by the parent's id, in order of start
	visited  map[*span]bool
	open     map[string]*call // by tool, the calls around the span being visited
	calls    []*call
	outside  []*span // those in no call, where the agent's own messages are
}

// fromSpans makes a trace of spans that share a trace id.
func fromSpans(spans []*span) *Trace {
	slices.SortStableFunc(spans, func(a, b *span) int { return cmp.Compare(a.started, b.started) })
	tree := &spanTree{children: map[string][]*span{}, visited: map[*span]bool{}, open: map[string]*call{}}
	ids := map[string]bool{}
	for _, s := range spans {
		ids[s.id] = s.id != ""
		if s.parent != "" {
			tree.children[s.parent] = append(tree.children[s.parent], s)
		}
	}
	for _, s := range spans {
		if !ids[s.parent] {
			tree.visit(s)
		}
	}
	for _, s := range spans { // parents may form a circle
		tree.visit(s)
	}
	byStart := func(a, b *call) int { return cmp.Compare(a.started, b.started) }
	slices.SortStableFunc(tree.calls, byStart)
	slices.SortStableFunc(tree.outside, func(a, b *span) int { return cmp.Compare(a.started, b.started) })

	trace, requested, turns := &Trace{}, requestedCalls{}, tracedTurns{}
	for _, s := range tree.outside {
		talk := s.conversation()
		beforeCalls := len(requested.calls) == 0 && (len(tree.calls) == 0 || s.started <= tree.calls[0].started)
		if asked := cmp.Or(talk.latest().text, s.task()); asked != "" && (trace.input == nil || beforeCalls && talk.includes(trace.input)) {
			trace.input = asked
		}
		requested.add(talk, s.started)
		turns.add(talk, s.started)
	}
	trace.calls = requested.merge(tree.calls)
	slices.SortStableFunc(trace.calls, byStart)
	trace.whole = wholeConversation(turns.among(trace.calls), trace.calls)
	return trace
}

// visit notes the calls at and under a span, and returns the error that the span ended with.
func (t *spanTree) visit(s *span) *spanError {
	if t.visited[s] {
		return nil
	}
	t.visited[s] = true
	tool := s.tool()
	switch outer := t.open[tool]; {
	case tool == "" || s.kind() == "retriever" && len(t.open) > 0:
		if len(t.open) == 0 {
			t.outside = append(t.outside, s)
		}
		inner := t.visitChildren(s)
		if status := s.httpStatus(); inner != nil && !inner.ofCall && status > 0 && status < 400 {
			inner = nil // the server got over it
		}
		return s.ownError().or(inner)
	case outer != nil: // the framework, the MCP client and the server each make a span
		attempt := s.call()
		failure := t.visitCall(s, attempt)
		if failure != nil {
			attempt = &call{Input: attempt.Input}
		}
		outer.fillFrom(attempt)
		return failure
	}
	c := s.call()
	t.calls, t.open[tool] = append(t.calls, c), c
	if failure := t.visitCall(s, c); failure != nil {
		c.Error = map[string]any{"type": failure.kind, "message": failure.message, "status": failure.status}
	}
	delete(t.open, tool)
	return nil // it is a call of its own, and no step of one around it
}

func (t *spanTree) visitCall(s *span, c *call) *spanError {
	failure := s.ownError()
	if said, ok := c.Error.(string); ok {
		failure = failure.or(&spanError{message: said})
	}
	if failure = failure.or(t.visitChildren(s)); failure != nil {
		failure.ofCall = true
	}
	return failure
}

// visitChildren returns the latest error among a span's children that no later attempt made good.
func (t *spanTree) visitChildren(s *span) *spanError {
	children := t.children[s.id]
	delete(t.children, s.id)
	failures := make([]*spanError, len(children))
	for i, child := range children {
		failures[i] = t.visit(child)
	}
	succeeded := map[[2]string]bool{}
	for i, failure := range slices.Backward(failures) {
		step := [2]string{children[i].name, children[i].text("url.full", "http.url")}
		if failure == nil {
			succeeded[step] = true
			continue
		}
		// A tool that goes on after one of these was only looking, in a cache, say.
		probe := !failure.ofCall && (failure.status == 404 || failure.status == 405) && len(succeeded) > 0
		if !succeeded[step] && !probe {
			return failure
		}
	}
	return nil
}

type spanError struct {
	kind, message string
	status        float64
	ofCall        bool // a span of the tool itself reported it
}

// or joins an error and its cause, of which either may be nil. Frameworks wrap a timeout in a vague error, so the cause
// comes first unless the outer error says what happened.
func (e *spanError) or(cause *spanError) *spanError {
	if e == nil || cause == nil {
		return cmp.Or(e, cause)
	}
	first, second := cause, e
	if e.isSpecific() {
		first, second = e, &spanError{message: cause.message}
	}
	return &spanError{cmp.Or(first.kind, second.kind), cmp.Or(first.message, second.message), first.status, cause.ofCall}
}

func (e *spanError) isSpecific() bool {
	for _, k := range kindsInText {
		if k.pattern.MatchString(e.kind + " " + e.message) {
			return true
		}
	}
	return e.status >= 400 || statusInText.MatchString(e.kind) || statusInText.MatchString(e.message)
}
