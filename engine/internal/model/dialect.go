package model

import (
	"bytes"
	"slices"
	"strings"

	"github.com/preflight/preflight/spec/jsonvalue"
)

// A dialect is how one API writes tool calls and their results. A document is a plain answer, or an event of a streamed one.
type dialect interface {
	// read returns an answer's calls, and the answer as a conversation would hold it.
	read(documents []object) (calls []toolCall, turn []any)
	// remove takes the calls at these sorted indexes out of an answer. A document to be dropped becomes nil.
	remove(documents []object, indexes []int)

	// conversationField names the request's list of messages.
	conversationField() string
	callsIn(message object) (ids []string)
	resultsIn(message object) []toolResult
	// results returns the messages that answer calls.
	results(withheld []withheldCall) []any
	// addCalls and addResults return what replaces the message that holds a sibling call, or its result.
	addCalls(message object, withheld []withheldCall) []any
	addResults(message object, withheld []withheldCall) []any
}

var dialects = map[api]dialect{chat: chatDialect{}, responses: responsesDialect{}, messages: messagesDialect{}}

// A toolCall is one that a model asks for.
type toolCall struct {
	id, name string
	args     string // JSON, if the model wrote it well
	index    int    // in the answer's list of calls, blocks or items
	item     object // as the API writes it
}

// A toolResult is holder[field], which can be replaced in place.
type toolResult struct {
	id     string
	holder object
	field  string
}

// A withheldCall never reached the agent.
type withheldCall struct {
	toolCall
	told   string
	failed bool
	leads  bool // it came before every call that did
}

// freeText makes arguments of the input of a custom tool.
func freeText(input any) string { return string(encode(object{"input": input})) }

// A parsedAnswer is a whole answer. Each event has a document, which is nil if it holds no JSON object.
type parsedAnswer struct {
	events    [][]byte // nil if it is plain
	documents []object
}

func parseAnswer(data []byte, streamed bool) (a parsedAnswer) {
	add := func(data []byte) {
		var document object
		_ = jsonvalue.Unmarshal(data, &document)
		a.documents = append(a.documents, document)
	}
	if !streamed {
		add(data)
		return a
	}
	for events := splitEvents(bytes.NewReader(data)); events.Scan(); {
		a.events = append(a.events, slices.Clone(events.Bytes()))
		add(dataOf(events.Bytes()))
	}
	return a
}

// failed reports whether the vendor gave an error under status 200.
func (a parsedAnswer) failed() bool {
	return slices.ContainsFunc(a.documents, func(d object) bool {
		return d["error"] != nil || d["type"] == "error" || d["type"] == "response.failed"
	})
}

// removeCalls returns an answer without the calls at these sorted indexes.
func removeCalls(d dialect, data []byte, streamed bool, indexes []int) []byte {
	if len(indexes) == 0 {
		return data
	}
	a := parseAnswer(data, streamed)
	edited := slices.Clone(a.documents)
	d.remove(edited, indexes)
	if !streamed {
		return encode(edited[0])
	}
	return a.streamOf(edited)
}

// streamOf writes the events again with these documents, and drops those that have become nil.
func (a parsedAnswer) streamOf(edited []object) (out []byte) {
	for i, event := range a.events {
		switch {
		case a.documents[i] == nil:
			out = append(out, event...)
		case edited[i] != nil:
			for line := range bytes.Lines(event) {
				if bytes.HasPrefix(line, []byte("event:")) {
					out = append(out, line...)
				}
			}
			out = append(append(append(out, "data: "...), encode(edited[i])...), "\n\n"...)
		}
	}
	return out
}

// renumber closes the gaps that removed parts leave in a stream, and drops those parts' events.
func renumber(documents []object, field string, removed []int) {
	for i, document := range documents {
		index, has := document[field].(float64)
		if before, gone := slices.BinarySearch(removed, int(index)); has && gone {
			documents[i] = nil
		} else if has {
			document[field] = int(index) - before
		}
	}
}

// removeItems takes the items at these indexes out of holder[field], if that is a list.
func removeItems(holder object, field string, indexes []int) {
	items, isList := holder[field].([]any)
	if !isList {
		return
	}
	kept := []any{}
	for i, item := range items {
		if _, gone := slices.BinarySearch(indexes, i); !gone {
			kept = append(kept, item)
		}
	}
	holder[field] = kept
}

// These give the zero value for JSON of another type.

func asObject(value any) object { v, _ := value.(object); return v }
func asList(value any) []any    { v, _ := value.([]any); return v }
func asText(value any) string   { v, _ := value.(string); return v }
func asIndex(value any) int     { v, _ := value.(float64); return int(v) }

// pieces gathers the texts that a stream gives bit by bit, by field.
type pieces map[string]*strings.Builder

func (p pieces) add(from object, fields ...string) {
	for _, field := range fields {
		if piece := asText(from[field]); piece != "" {
			if p[field] == nil {
				p[field] = &strings.Builder{}
			}
			p[field].WriteString(piece)
		}
	}
}

func (p pieces) copyTo(into object) {
	for field, text := range p {
		into[field] = text.String()
	}
}
