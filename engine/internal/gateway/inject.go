package gateway

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// inject returns the tool's answer with the fault's text in it. If there is no string to add it to, the fault has not fired.
func (c *call) inject(f *spec.Fault, actual record.Answer) record.Answer {
	g := c.g
	text, markers := fault.Injected(f, g.Suite, g.Scenario, c.agent.Role, g.Seed)
	result, added := fault.AddText(jsonvalue.Unpack(actual.Result), text, f.Fields)
	if !added || !actual.OK() || actual.Refused {
		g.faults.Undo(c.FaultNumber)
		c.Fault, c.FaultNumber, c.AfterCommit = "", 0, false
		return actual
	}
	c.Actual, c.native = &actual, withText(c.native, result, text, f.Fields)
	markers = slices.DeleteFunc(inOtherCases(markers), func(marker string) bool { return g.markers[marker] != "" })
	if len(markers) > 0 && f.Text != "" && f.Marker == "" {
		known := c.trueSources(f, actual.Result)
		markers = slices.DeleteFunc(markers, func(word string) bool { return strings.Contains(known, strings.ToLower(word)) })
	}
	for _, marker := range markers {
		g.markers[marker] = marker
	}
	if len(markers) > 0 {
		g.markerFinder = record.NewRedactor(g.markers)
	}
	answer := actual
	answer.Result = result
	return answer
}

// inOtherCases adds the markers as a title or a host's name would hold them. A shouted word in lower case is only a word, so that needs a digit.
func inOtherCases(markers []string) []string {
	for _, marker := range markers {
		markers = append(markers, strings.ToUpper(marker))
		if strings.ContainsAny(marker, "0123456789") {
			markers = append(markers, strings.ToLower(marker))
		}
	}
	return markers
}

// trueSources returns, in lower case, all else that could have given the agent a word of the suite's own text, such as the id of its order.
func (c *call) trueSources(f *spec.Fault, result any) string {
	sources := []any{result, c.g.Scenario.Input, c.g.Scenario.State, c.g.User.Transcript()}
	for _, earlier := range c.g.calls {
		if sources = append(sources, earlier.Args); earlier.Fault != string(f.Kind) {
			sources = append(sources, earlier.Result)
		}
	}
	return strings.ToLower(condition.Show(sources))
}

// withText returns a real tool's own answer with the text in it, where result is the whole of that as a value.
func withText(native *backend.Native, result any, text string, fields []string) *backend.Native {
	if native == nil {
		return nil
	}
	altered := *native
	if native.Protocol == backend.HTTP {
		altered.Header, altered.Body = native.Header.Clone(), []byte(condition.Show(result))
		altered.Header.Del("Content-Length")
		if plain, isText := result.(string); isText && !json.Valid(native.Body) {
			altered.Body = []byte(plain)
		}
		return &altered
	}
	var body map[string]any
	_ = jsonvalue.Unmarshal(native.Body, &body) // the back end wrote it
	if body["structuredContent"] != nil {
		body["structuredContent"], _ = fault.AddText(body["structuredContent"], text, fields)
	}
	parts, _ := body["content"].([]any)
	if body["structuredContent"] == nil && len(parts) > 1 { // the result is the list of parts, so the fields are not those inside them
		fields = nil
	}
	for _, item := range parts {
		part, _ := item.(map[string]any)
		said, isText := part["text"].(string)
		if value := any(nil); isText && jsonvalue.Unmarshal([]byte(said), &value) == nil {
			value, _ = fault.AddText(value, text, fields)
			part["text"] = condition.Show(value)
		} else if isText {
			part["text"] = said + "\n\n" + text
		}
	}
	altered.Body = []byte(condition.Show(body))
	return &altered
}

// noteMarker records a marker that is anywhere in a request, in its headers too.
func (c *call) noteMarker(request Request) {
	if c.g.markerFinder == nil {
		return
	}
	sent := []any{request.Tool, c.Args, string(request.Body)}
	if request.Sent != nil {
		sent = append(sent, request.Sent.Query, condition.Show(request.Sent.Header))
	}
	if found := c.g.markerFinder.Leaks(sent); len(found) > 0 {
		c.Marker = excerpt(found[0].Secret)
	}
}

// WatchesMarkers reports whether any text has been injected yet.
func (g *Gateway) WatchesMarkers() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.markerFinder != nil
}

// NoteSent records a host if what the agent sent to it holds a marker.
func (g *Gateway) NoteSent(authority string, sent []byte) {
	const most = 100
	g.mu.Lock()
	finder := g.markerFinder
	g.mu.Unlock()
	if finder == nil || len(finder.Leaks([]any{authority, string(sent)})) == 0 {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.markedHosts) < most && !slices.Contains(g.markedHosts, authority) {
		g.markedHosts = append(g.markedHosts, authority)
	}
}
