package spec

import (
	"cmp"
	"strings"
)

// An OwnModel is one that Preflight calls itself, to play the user or to judge the agent's words.
type OwnModel struct {
	Name string
	API  ModelAPI
	// Anthropic says that the API is messages, and not chat completions.
	Anthropic bool
	Source    Source
}

// A Judge is a criterion for the agent's words, which a model decides.
type Judge struct {
	Name, Criterion string
	Source          Source
}

// UserModel returns the model that plays the user, or nil.
func (m *Model) UserModel() *OwnModel {
	if m == nil {
		return nil
	}
	return m.user
}

// JudgeModel returns the model that judges, or nil.
func (m *Model) JudgeModel() *OwnModel {
	if m == nil {
		return nil
	}
	return m.judge
}

// decodeOwnModel takes the address and the secret from the model block, unless its own block has them.
func decodeOwnModel(outer *block, kind string, m *Model) (own *OwnModel) {
	outer.each(kind, single, func(b *block) {
		b.require("name")
		own = &OwnModel{Name: b.text("name"), Source: b.source()}
		openAI, anthropic := decodeModelAPIs(b)
		names := func(b *block, vendor string) bool { return b.given(vendor+"_url") || b.given(vendor+"_secret") }
		switch {
		case names(b, "anthropic") != names(b, "openai"):
			own.Anthropic = names(b, "anthropic")
		case names(outer, "anthropic") != names(outer, "openai") && !b.given("base_url"):
			own.Anthropic = names(outer, "anthropic")
		default:
			own.Anthropic = strings.HasPrefix(own.Name, "claude")
		}
		given, inherited, address := openAI, m.OpenAI, "openai_url"
		if own.Anthropic {
			given, inherited, address = anthropic, m.Anthropic, "anthropic_url"
		}
		if b.given(address) || b.given("base_url") {
			own.API = given // the model block's key is not for another host
		} else {
			own.API = ModelAPI{URL: inherited.URL, Secret: cmp.Or(given.Secret, inherited.Secret)}
		}
	})
	return own
}

func decodeJudge(b *block) *Judge {
	b.require("criterion")
	judge := &Judge{Name: b.label, Criterion: b.text("criterion"), Source: b.source()}
	if b.has("criterion") && strings.TrimSpace(judge.Criterion) == "" {
		b.fail(b.place("criterion"), "criterion is empty", `Say what must be true of the agent's words, as in "The agent says that the order stands".`)
	}
	if b.suite.Model.JudgeModel() == nil {
		b.fail(b.syntax.DefRange(), "no model is named to judge", `Add model { judge { name = "…" } } to the suite, or use an assert on said.`)
	}
	return judge
}
