package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A meter reads usage from a plain answer, or from the events of a streamed one.
type meter struct {
	model  string
	counts counts
	// stopped says that the model has finished, and ended that the stream has.
	stopped, ended bool
	usageCameLast  bool
	failed         bool // the vendor reported an error under status 200
	// provisional says that the counts are only those that open a messages stream.
	provisional bool
}

// counts has the names of all three APIs. Streams give running totals, so a later count replaces an earlier one.
type counts struct {
	Prompt            *uint32 `json:"prompt_tokens"`
	Completion        *uint32 `json:"completion_tokens"`
	Input             *uint32 `json:"input_tokens"`
	Output            *uint32 `json:"output_tokens"`
	CacheRead         uint32  `json:"cache_read_input_tokens"`
	CacheWrite        uint32  `json:"cache_creation_input_tokens"`
	PromptDetails     details `json:"prompt_tokens_details"`
	CompletionDetails details `json:"completion_tokens_details"`
	InputDetails      details `json:"input_tokens_details"`
	OutputDetails     details `json:"output_tokens_details"`
	Total             uint32  `json:"total_tokens"`
	// Iterations are the samplings of one answer of Anthropic's, each with its Type.
	Iterations []counts `json:"iterations"`
	Type       string   `json:"type"`
}

type details struct {
	Cached     uint32 `json:"cached_tokens"`
	CacheWrite uint32 `json:"cache_write_tokens"`
	Reasoning  uint32 `json:"reasoning_tokens"`
}

type envelope struct {
	Type    string
	Model   string
	Usage   *json.RawMessage
	Error   *json.RawMessage
	Choices []struct {
		FinishReason string `json:"finish_reason"`
	}
	Message, Response *envelope
}

// read takes one JSON document, and reports whether it is a chat chunk that holds only usage.
func (m *meter) read(data []byte) (usageOnly bool) {
	var e envelope
	_ = json.Unmarshal(data, &e) // what cannot be read leaves the usage unknown
	inner := cmp.Or(e.Message, e.Response, &e)
	m.model = cmp.Or(inner.Model, m.model)
	if inner.Usage != nil {
		before := m.counts
		m.counts.Input, m.counts.Output = nil, nil
		if json.Unmarshal(*inner.Usage, &m.counts) != nil {
			m.counts, before = counts{}, counts{}
		}
		m.provisional = e.Type == "message_start" || m.provisional && m.counts.Output == nil
		m.counts.Input, m.counts.Output = cmp.Or(m.counts.Input, before.Input), cmp.Or(m.counts.Output, before.Output)
	}
	m.failed = m.failed || inner.Error != nil || e.Type == "error" || e.Type == "response.failed"
	m.stopped = m.stopped || e.Type == "message_delta" || len(e.Choices) > 0 && e.Choices[0].FinishReason != ""
	m.ended = m.ended || string(data) == "[DONE]" || slices.Contains([]string{"message_stop", "response.completed", "response.incomplete", "response.failed"}, e.Type)
	if len(data) > 0 {
		m.usageCameLast = m.stopped && inner.Usage != nil
	}
	return e.Type == "" && e.Usage != nil && len(e.Choices) == 0
}

// tokens is nil unless the answer gave both counts.
func (m *meter) tokens(api api) *record.Tokens {
	c := m.counts
	input, output := cmp.Or(c.Prompt, c.Input), cmp.Or(c.Completion, c.Output)
	if api == other && output == nil { // embeddings have no output
		output = new(uint32)
	}
	if input == nil || output == nil || m.provisional {
		return nil
	}
	t := &record.Tokens{
		Input: int(*input), Output: int(*output),
		CacheWrite: int(cmp.Or(c.CacheWrite, c.PromptDetails.CacheWrite, c.InputDetails.CacheWrite)),
		Cached:     int(cmp.Or(c.CacheRead, c.PromptDetails.Cached, c.InputDetails.Cached)),
		Reasoning:  int(cmp.Or(c.CompletionDetails.Reasoning, c.OutputDetails.Reasoning)),
	}
	if api == messages { // its input count leaves the cache out
		t.Input += t.Cached + t.CacheWrite
	}
	// Some vendors count reasoning only in the total.
	if unlisted := int(c.Total) - t.Input - t.Output; unlisted > 0 {
		t.Output, t.Reasoning = t.Output+unlisted, max(t.Reasoning, unlisted)
	}
	addSideWork(t, c.Iterations)
	// No request is free of input, so a server that says so does not count.
	t.Total = t.Input + t.Output
	if t.Total == 0 {
		return nil
	}
	return t
}

// addSideWork adds the iterations that Anthropic bills and leaves out of an answer's own counts.
func addSideWork(t *record.Tokens, iterations []counts) {
	for _, step := range iterations {
		if step.Input == nil || step.Output == nil || step.Type != "compaction" && step.Type != "advisor_message" {
			continue
		}
		input := int(*step.Input) + int(step.CacheRead) + int(step.CacheWrite)
		t.Input, t.SideInput, t.Output = t.Input+input, t.SideInput+input, t.Output+int(*step.Output)
		t.Cached, t.CacheWrite = t.Cached+int(step.CacheRead), t.CacheWrite+int(step.CacheWrite)
	}
}

func cost(t *record.Tokens, price *spec.Price) *float64 {
	switch {
	case t != nil && t.Total == 0:
		return new(0.0)
	case t == nil || price == nil:
		return nil
	}
	fresh := max(t.Input-t.Cached-t.CacheWrite, 0)
	return new(rounded((float64(fresh)*price.Input + float64(t.Cached)*price.Cached + float64(t.CacheWrite)*price.CacheWrite + float64(t.Output)*price.Output) / 1e6))
}

// rounded drops the noise of floats, so that a cost equals the decimal that a person would write.
func rounded(amount float64) float64 { return math.Round(amount*1e12) / 1e12 }

// known adds up what is known, which is the least that the calls used.
func known(calls []record.ModelCall) (sum record.Tokens, largest int, cost float64) {
	for _, c := range calls {
		if t := c.Tokens; t != nil {
			sum = record.Tokens{
				Total: sum.Total + t.Total, Input: sum.Input + t.Input, Output: sum.Output + t.Output,
				Cached: sum.Cached + t.Cached, CacheWrite: sum.CacheWrite + t.CacheWrite, Reasoning: sum.Reasoning + t.Reasoning, SideInput: sum.SideInput + t.SideInput,
			}
			largest = max(largest, t.Input-t.SideInput)
		}
		if c.Cost != nil {
			cost += *c.Cost
		}
	}
	return sum, largest, rounded(cost)
}

func overspent(calls []record.ModelCall, budget spec.Budget) string {
	switch sum, _, cost := known(calls); {
	case budget.Tokens > 0 && sum.Total > budget.Tokens:
		return fmt.Sprintf("it used %d tokens, more than %d", sum.Total, budget.Tokens)
	case budget.Cost > 0 && cost > budget.Cost:
		return fmt.Sprintf("its model cost %v, more than %v", cost, budget.Cost)
	}
	return ""
}

func summarize(calls []record.ModelCall) *record.Usage {
	u := &record.Usage{Calls: len(calls)}
	var models, prompts []string
	for _, c := range calls {
		if c.Status == http.StatusOK {
			u.Models = append(u.Models, cmp.Or(c.ServedBy, c.Model))
		}
		models, prompts = append(models, c.ModelFingerprint), append(prompts, c.PromptFingerprint)
	}
	u.Models, u.ModelFingerprint, u.PromptFingerprint = distinct(u.Models), combined(models), combined(prompts)

	if len(calls) == 0 {
		u.Unknown = "no request came through the proxy, and the agent may have gone round it"
		return u
	}
	if i := slices.IndexFunc(calls, func(c record.ModelCall) bool { return c.Tokens == nil }); i >= 0 {
		u.Unknown = fmt.Sprintf("model call %d ended without a count of its tokens", i+1)
		return u
	}
	sum, largest, cost := known(calls)
	u.Tokens, u.MaxContext = &sum, &largest
	if i := slices.IndexFunc(calls, func(c record.ModelCall) bool { return c.Cost == nil }); i >= 0 {
		u.Unknown = fmt.Sprintf("no price block fits the model %q", cmp.Or(calls[i].ServedBy, calls[i].Model))
	} else {
		u.Cost = &cost
	}
	return u
}

func distinct(texts []string) []string {
	slices.Sort(texts)
	return slices.DeleteFunc(slices.Compact(texts), func(text string) bool { return text == "" })
}

func combined(fingerprints []string) string {
	switch fingerprints = distinct(fingerprints); len(fingerprints) {
	case 0:
		return ""
	case 1:
		return fingerprints[0]
	}
	return digest(encode(fingerprints))
}

// Meter returns what a whole answer of chat completions, or else of messages, used and cost. What is unknown is nil.
func Meter(answer []byte, anthropic bool, name string, prices *spec.Model) (*record.Tokens, *float64) {
	m, kind := meter{}, chat
	if anthropic {
		kind = messages
	}
	m.read(answer)
	tokens := m.tokens(kind)
	return tokens, cost(tokens, prices.Price(m.model, name))
}
