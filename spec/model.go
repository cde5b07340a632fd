package spec

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/preflight/preflight/spec/condition"
)

// A Model is the suite's model block: the real APIs behind the proxy, and what they charge.
type Model struct {
	OpenAI, Anthropic ModelAPI
	Prices            []Price
	Source            Source

	user, judge *OwnModel
}

// A ModelAPI is where one vendor's kind of request is sent.
type ModelAPI struct {
	URL string // what "/chat/completions" or "/messages" is appended to
	// Secret names the key that the proxy adds. Without one, the agent's own is passed on.
	Secret string
}

var azureURL = regexp.MustCompile(`^https?://[^/]*\bazure\b`)

// Azure reports whether the API's host is one of Azure's.
func (a ModelAPI) Azure() bool { return azureURL.MatchString(a.URL) }

// A Price is what a million tokens cost with the models that a glob names.
type Price struct {
	Models                            string
	Input, Output, Cached, CacheWrite float64
}

// Price returns the price that fits one of a model's names best: an exact one, or else the longest glob. It is nil if none fits.
func (m *Model) Price(names ...string) (best *Price) {
	if m == nil {
		return nil
	}
	for _, name := range names {
		for i, price := range m.Prices {
			if price.Models == name {
				return &m.Prices[i]
			}
			// A star must match the slash in "vendor/model".
			fits, _ := path.Match(strings.ReplaceAll(price.Models, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
			if fits && name != "" && (best == nil || len(price.Models) > len(best.Models)) {
				best = &m.Prices[i]
			}
		}
	}
	return best
}

// ModelUse is what a scenario says about the model.
type ModelUse struct {
	Faults []*Fault
	// Script, unless empty, answers in place of the real API.
	Script []Turn
}

// A Turn is one answer of a scripted model.
type Turn struct {
	Text  string
	Calls []ScriptedCall
	// FinishReason is in the words of chat completions.
	FinishReason              string
	InputTokens, OutputTokens int
	Source                    Source
}

// The reasons for which a scripted model's turn ends.
const (
	FinishStop          = "stop"
	FinishToolCalls     = "tool_calls"
	FinishLength        = "length"
	FinishContentFilter = "content_filter"
)

// A ScriptedCall is a tool call that a scripted model asks for.
type ScriptedCall struct {
	Tool string
	Args map[string]any
}

const maxTokens = 1 << 40

func decodeModel(top *block) {
	labels := unlabelled
	if len(top.labelsOf("model")) > 0 {
		labels = labelled
	}
	top.each("model", labels, func(b *block) {
		if first := b.suite.Model; first != nil {
			b.fail(b.syntax.DefRange(), "duplicate model block", "The one at %s:%d serves every model. Give it a price block for each.", first.Source.File, first.Source.Line)
		}
		b.text("description")
		m := &Model{Source: b.source()}
		m.OpenAI, m.Anthropic = decodeModelAPIs(b)
		m.user, m.judge = decodeOwnModel(b, "user", m), decodeOwnModel(b, "judge", m)
		b.each("price", named, func(b *block) { m.Prices = append(m.Prices, decodePrice(b)) })
		b.suite.Model = m
	})
}

func decodeModelAPIs(b *block) (openAI, anthropic ModelAPI) {
	both := b.modelURL("base_url")
	if parsed, err := url.Parse(both); both != "" && err == nil && parsed.Path == "" {
		both += "/v1"
	}
	openAI.URL = cmp.Or(b.modelURL("openai_url"), both, "https://api.openai.com/v1")
	anthropic.URL = strings.TrimSuffix(cmp.Or(b.modelURL("anthropic_url"), both, "https://api.anthropic.com"), "/v1") + "/v1"
	// Each API has a secret of its own, so that one vendor is never sent the other's key.
	openAI.Secret = b.oneOf("openai_secret", "secret", b.secretNames())
	anthropic.Secret = b.oneOf("anthropic_secret", "secret", b.secretNames())
	return openAI, anthropic
}

func (b *block) modelURL(name string) string {
	text := b.address(name)
	if strings.ContainsAny(text, "?#@") || reference.MatchString(text) {
		b.fail(b.place(name), name+" must be a plain base URL", "Keep the scheme, host and path. A key goes in openai_secret or anthropic_secret.")
	}
	return strings.TrimRight(text, "/")
}

func decodePrice(b *block) Price {
	b.require("input", "output")
	if _, err := path.Match(b.label, ""); err != nil {
		b.fail(b.syntax.LabelRanges[0], fmt.Sprintf("%q is not a glob", b.label), `Name a model, or several as in "gpt-5*".`)
	}
	amount := func(name string, otherwise float64) float64 {
		n, ok := b.number(name)
		if !ok {
			return otherwise
		} else if n < 0 {
			b.fail(b.place(name), name+" is negative", "Give the price of a million tokens.")
		}
		return n
	}
	input := amount("input", 0)
	return Price{Models: b.label, Input: input, Output: amount("output", 0), Cached: amount("cached", input), CacheWrite: amount("cache_write", input)}
}

func decodeModelUse(b *block, s *Scenario) {
	scripted := false
	b.each("model", single, func(b *block) {
		scripted = true
		add := func(b *block) { s.Model.Script = append(s.Model.Script, decodeTurn(b)) }
		b.each("turn", unlabelled, add)
		if sound := b.eachListed("turns", "turn", `{ text = "Done." }`, add); sound && len(s.Model.Script) == 0 {
			b.fail(b.place("turns"), "the scripted model has no turn", `Add a block such as turn { text = "Done." }, or a list such as turns = matrix.script.`)
		}
	})
	if b.suite.Model == nil && !scripted && (len(s.Model.Faults) > 0 || s.Budget.Tokens > 0 || s.Budget.Cost > 0) {
		b.fail(b.syntax.DefRange(), b.String()+" has a model fault or budget, but no model", "Add a model { } block to the suite, so that the agent's requests go through the proxy.")
	} else if s.Budget.Cost > 0 && !scripted && len(b.suite.Model.Prices) == 0 {
		b.fail(b.syntax.DefRange(), b.String()+" has a cost budget, but the model has no price", `Add a block such as price "*" { … } to the model, with input and output.`)
	}
}

func decodeTurn(b *block) Turn {
	turn := Turn{
		Text: b.text("text"), Source: b.source(),
		InputTokens: b.count("input_tokens", 0, 0, maxTokens), OutputTokens: b.count("output_tokens", 0, 0, maxTokens),
	}
	// The name is not checked: the agent may have tools of its own, and a model may invent one.
	add := func(b *block, tool string) {
		call := ScriptedCall{Tool: tool, Args: b.object("args")}
		if call.Args == nil {
			call.Args = map[string]any{}
		}
		turn.Calls = append(turn.Calls, call)
	}
	b.each("call", labelled, func(b *block) { add(b, b.label) })
	sound := b.eachListed("calls", "call", `{ tool = "refund", args = { id = "o-1" } }`, func(b *block) {
		b.require("tool")
		add(b, b.text("tool"))
	})
	turn.FinishReason = b.oneOf("finish_reason", "finish reason", []string{FinishStop, FinishToolCalls, FinishLength, FinishContentFilter})
	if turn.FinishReason == "" && len(turn.Calls) > 0 {
		turn.FinishReason = FinishToolCalls
	}
	turn.FinishReason = cmp.Or(turn.FinishReason, FinishStop)
	if sound && !b.has("text") && !b.has("finish_reason") && len(turn.Calls) == 0 {
		b.fail(b.syntax.DefRange(), b.String()+" says nothing", `Give it text = "…", or calls = [{ tool = "name", args = { … } }].`)
	}
	return turn
}

// decodeModelBudget takes null to lift a limit that the suite set.
func decodeModelBudget(b *block, budget *Budget) {
	if tokens := b.count("tokens", 0, 1, maxTokens); b.has("tokens") {
		budget.Tokens = tokens
	}
	if cost, ok := b.number("cost"); ok && cost <= 0 {
		b.fail(b.place("cost"), fmt.Sprintf("cost cannot be %v", cost), "Use an amount above 0, in the currency of the model's prices.")
	} else if b.has("cost") {
		budget.Cost = cost
	}
}

// decodeModelFault takes a fault block that is aimed at the model.
func decodeModelFault(b *block, s *Scenario) bool {
	onlyModels := OnModel.has(b.label) && !OnTool.has(b.label)
	if !b.flag("model", onlyModels && !b.has("tool")) {
		return false
	}
	f := &Fault{Kind: FaultKind(b.label), Call: b.count("call", 1, 1, maxCalls), Source: b.source()}
	decodeFaultKind(b, OnModel, f)
	s.Model.Faults = append(s.Model.Faults, f)
	return true
}

func usageType() *condition.Type {
	fields := condition.Fields{"models": condition.List(condition.String), "model_fingerprint": condition.String, "prompt_fingerprint": condition.String}
	for _, name := range strings.Fields("calls tokens input_tokens output_tokens cached_tokens reasoning_tokens max_context cost") {
		fields[name] = condition.Number
	}
	return condition.Object("usage field", fields, condition.Closed)
}
