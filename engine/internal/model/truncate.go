package model

import (
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/fault"
	"github.com/preflight/preflight/spec"
	"github.com/preflight/preflight/spec/jsonvalue"
)

func (x *exchange) truncates() bool { return x.fault != nil && x.fault.Kind == fault.Truncate.Name }

// truncate returns an answer as it would be had the model run out of tokens in its first call, or else in its text.
// The calls to in-process tools are left out, since they pass no pipeline.
func (x *exchange) truncate(data []byte, streamed bool) []byte {
	documents := parseAnswer(x.withoutInProcess(data, streamed), streamed).documents
	calls, _ := dialects[x.api].read(documents)
	r := recital{Turn: spec.Turn{Text: x.textOf(documents), FinishReason: spec.FinishLength}, number: x.call.Number, model: x.model, withUsage: !x.hideUsage}
	if len(calls) == 0 {
		r.Text = firstHalf(r.Text)
	} else {
		var args object
		_ = jsonvalue.Unmarshal([]byte(calls[0].args), &args)
		r.Calls = []spec.ScriptedCall{{Tool: calls[0].name, Args: withLongestHalved(args)}}
		if !x.fault.ValidJSON {
			r.brokenArgs = firstHalf(calls[0].args)
			r.Calls[0].Args = object{} // for a plain answer of messages, whose input is always an object
		}
	}
	return x.render(&r, streamed)
}

func (x *exchange) textOf(documents []object) string {
	var parts []any
	switch _, turn := dialects[x.api].read(documents); x.api {
	case chat:
		return asText(asObject(turn[0])["content"])
	case messages:
		parts = asList(asObject(turn[0])["content"])
	default:
		for _, document := range documents {
			for _, item := range slices.Concat(asList(document["output"]), asList(asObject(document["response"])["output"])) {
				parts = append(parts, asList(asObject(item)["content"])...)
			}
		}
	}
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(asText(asObject(part)["text"]))
	}
	return text.String()
}

func firstHalf(text string) string { return strings.ToValidUTF8(text[:len(text)/2], "") }

// withLongestHalved returns no arguments if none is text.
func withLongestHalved(args object) object {
	longest := ""
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if len(asText(args[name])) > len(asText(args[longest])) {
			longest = name
		}
	}
	if asText(args[longest]) == "" {
		return object{}
	}
	return with(args, object{longest: firstHalf(asText(args[longest]))})
}
