package model

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// RecalledHeader marks an answer that another trial paid for. The agent never sees it.
const RecalledHeader = "Preflight-Recalled"

// A Prompt is what decides a model's answer to a request of any API.
type Prompt struct {
	Text    string   // the request as canonical JSON, less what the model does not read
	CallIDs []string // of the tool calls that it has results for
	// RefersToVendor says that the vendor holds part of its history, and ChangesVendor that the request must arrive there.
	RefersToVendor, ChangesVendor bool
}

// ReadPrompt reads the body of a request.
func ReadPrompt(body []byte) Prompt {
	var fields object
	if jsonvalue.Unmarshal(body, &fields) != nil {
		return Prompt{Text: string(body)}
	}
	for _, label := range []string{"user", "metadata", "safety_identifier", "prompt_cache_key"} {
		delete(fields, label)
	}
	p := Prompt{
		Text: string(encode(fields)), RefersToVendor: fields["previous_response_id"] != nil,
		ChangesVendor: fields["conversation"] != nil || fields["background"] == true,
	}
	for _, d := range []dialect{chatDialect{}, responsesDialect{}, messagesDialect{}} {
		for _, message := range asList(fields[d.conversationField()]) {
			p.RefersToVendor = p.RefersToVendor || asObject(message)["type"] == "item_reference"
			for _, result := range d.resultsIn(asObject(message)) {
				p.CallIDs = append(p.CallIDs, result.id)
			}
		}
	}
	return p
}

// IsWhole reports whether an answer came to its end without an error.
func IsWhole(answer []byte, contentType string) bool {
	m := meter{}
	if !strings.HasPrefix(contentType, eventStream) {
		m.read(answer)
		return json.Valid(answer) && !m.failed
	}
	for events := splitEvents(bytes.NewReader(answer)); events.Scan(); {
		m.read(dataOf(events.Bytes()))
	}
	return (m.ended || m.usageCameLast) && !m.failed
}

// A piece is holder[field], one part of a text that a stream spells out.
type piece struct {
	holder object
	field  string
}

// Unsplit moves each of the values that a stream spells out over several events into the first of them, where it can be replaced.
func Unsplit(answer []byte, contentType string, values []string) []byte {
	if !strings.HasPrefix(contentType, eventStream) {
		return answer
	}
	a, texts, moved := parseAnswer(answer, true), map[string][]piece{}, false
	for _, document := range a.documents {
		gatherPieces(texts, "", document)
	}
	for _, parts := range texts {
		moved = unsplitText(parts, values) || moved
	}
	if !moved {
		return answer
	}
	return a.streamOf(a.documents)
}

func gatherPieces(texts map[string][]piece, at string, value any) {
	for _, item := range asList(value) {
		gatherPieces(texts, at, item)
	}
	for field, item := range asObject(value) {
		if path := at + "." + field; asText(item) != "" && strings.Contains(path, ".delta") {
			texts[path] = append(texts[path], piece{asObject(value), field})
		} else {
			gatherPieces(texts, path, item)
		}
	}
}

func unsplitText(parts []piece, values []string) (moved bool) {
	var whole strings.Builder
	ends := make([]int, len(parts))
	for i, p := range parts {
		whole.WriteString(asText(p.holder[p.field]))
		ends[i] = whole.Len()
	}
	text := whole.String()
	for _, value := range values {
		for end := 0; strings.Contains(text[end:], value); {
			start := end + strings.Index(text[end:], value)
			end = start + len(value)
			for i, _ := slices.BinarySearch(ends, start+1); ends[i] < end; i++ {
				ends[i], moved = end, true
			}
		}
	}
	start := 0
	for i, p := range parts {
		p.holder[p.field], start = text[start:ends[i]], ends[i]
	}
	return moved
}

// Discount takes recalled answers out of a trial's usage. It comes after judging, so that budgets hold as they would live.
func Discount(t *record.Trial) {
	recalled := 0
	for i := range t.ModelCalls {
		if c := &t.ModelCalls[i]; c.Recalled {
			c.Tokens, c.Cost = &record.Tokens{}, new(0.0)
			recalled++
		}
	}
	if recalled > 0 {
		t.Usage = summarize(t.ModelCalls)
		t.Usage.Recalled = recalled
	}
}
