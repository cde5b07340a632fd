package model

import (
	"maps"
	"slices"

	"github.com/preflight/preflight/spec/jsonvalue"
)

type messagesDialect struct{}

func (messagesDialect) conversationField() string { return "messages" }

func (messagesDialect) read(documents []object) (calls []toolCall, turn []any) {
	blocks, deltas := map[int]object{}, map[int]pieces{}
	for _, document := range documents {
		for i, block := range slices.Concat(asList(document["content"]), asList(asObject(document["message"])["content"])) {
			blocks[i] = with(asObject(block), nil)
		}
		switch index := asIndex(document["index"]); {
		case document["type"] == "content_block_start":
			blocks[index], deltas[index] = with(asObject(document["content_block"]), nil), pieces{}
		case document["type"] == "content_block_delta" && deltas[index] != nil:
			deltas[index].add(asObject(document["delta"]), "text", "thinking", "signature", "partial_json")
		}
	}
	var content []any
	for _, index := range slices.Sorted(maps.Keys(blocks)) {
		block := blocks[index]
		deltas[index].copyTo(block)
		args, streamed := block["partial_json"].(string)
		if streamed {
			var input object
			_ = jsonvalue.Unmarshal([]byte(args), &input) // the API takes back only an object
			block["input"] = with(input, nil)
			delete(block, "partial_json")
		} else {
			args = string(encode(block["input"]))
		}
		if block["type"] == "tool_use" {
			calls = append(calls, toolCall{id: asText(block["id"]), name: asText(block["name"]), args: args, index: index, item: block})
		}
		if block["type"] != "text" || block["text"] != "" { // nor does it take empty text
			content = append(content, block)
		}
	}
	return calls, []any{object{"role": "assistant", "content": content}}
}

func (messagesDialect) remove(documents []object, indexes []int) {
	for _, document := range documents {
		removeItems(document, "content", indexes)
		removeItems(asObject(document["message"]), "content", indexes)
	}
	renumber(documents, "index", indexes)
}

func (messagesDialect) callsIn(message object) (ids []string) {
	for _, item := range asList(message["content"]) {
		if block := asObject(item); block["type"] == "tool_use" {
			ids = append(ids, asText(block["id"]))
		}
	}
	return ids
}

func (messagesDialect) resultsIn(message object) (results []toolResult) {
	for _, item := range asList(message["content"]) {
		if block := asObject(item); block["type"] == "tool_result" {
			results = append(results, toolResult{asText(block["tool_use_id"]), block, "content"})
		}
	}
	return results
}

func (d messagesDialect) results(withheld []withheldCall) []any {
	return d.addResults(object{"role": "user"}, withheld)
}

func (messagesDialect) addCalls(message object, withheld []withheldCall) []any {
	leading, trailing := itemsOf(withheld)
	message["content"] = slices.Concat(asList(message["content"]), leading, trailing)
	return []any{message}
}

func (messagesDialect) addResults(message object, withheld []withheldCall) []any {
	var blocks []any
	for _, c := range withheld {
		blocks = append(blocks, object{"type": "tool_result", "tool_use_id": c.id, "content": c.told, "is_error": c.failed})
	}
	message["content"] = append(blocks, asList(message["content"])...)
	return []any{message}
}
