package protocols_test

import (
	"slices"
	"testing"

	"github.com/preflight/preflight/engine/record"
)

func to(model string) string { return ` {"model":"` + model + `"}` }

func TestAVendorsOwnFailureIsNotTheAgents(t *testing.T) {
	t.Parallel()
	const embed = `$OPENAI_BASE_URL/embeddings`
	runCases(t, newAPI(t).block("")+agent(self("model-agent")), 3, map[string]modelCase{
		"unpaid":        {steps: steps(messages + to("unpaid")), verdict: record.Error, says: "answered 402"},
		"no_quota":      {steps: steps(chat+plain, chat+to("no_quota")), verdict: record.Error, says: "answered 429"},
		"overloaded":    {steps: steps(messages+to("overloaded"), embed+plain), verdict: record.Error, says: "answered 529"},
		"midstream":     {steps: steps(messages + ` {"model":"midstream","stream":true}`), verdict: record.Error, says: "ended its stream with an error"},
		"no_embeddings": {steps: steps(embed+to("no_quota"), chat+plain), verdict: record.Error, says: "answered 429"},
		"fell_back":     {steps: steps(messages+to("overloaded"), chat+plain)},
		"its_own_fault": {steps: steps(chat + to("too_long"))},
	})
}

func TestWhatVendorsCountApart(t *testing.T) {
	t.Parallel()
	const price = "price \"writer-1\" {\ninput = 1\noutput = 1\ncache_write = 2\n}"
	runCases(t, newAPI(t).block(price)+agent(self("model-agent")), 0, map[string]modelCase{
		"reasoning":    {steps: steps(chat + to("thinker")), condition: "usage.tokens == 514 && usage.reasoning_tokens == 500"},
		"compaction":   {steps: steps(messages + to("compactor")), condition: "usage.tokens == 9500 && usage.max_context == 100"},
		"cache_writes": {steps: steps(responses + to("writer-1")), condition: "usage.cost == 0.0002"},
		"moderation":   {steps: steps("$OPENAI_BASE_URL/moderations"+plain, chat+plain), condition: oneCall},
		"strict":       {steps: steps(chat + ` {"model":"strict","stream":true}`), condition: "stdout contains '[DONE]'", says: "ended without a count"},
	})
}

func TestAzure(t *testing.T) {
	t.Parallel()
	const deployed, key = "$OPENAI_BASE_URL/deployments/d/chat/completions?api-version=2024-10-21", "azure-key-1234"
	api := newAPI(t)
	runCases(t, api.block(`openai_secret = "KEY"`)+`secret "KEY" { value = "`+key+"\" }\n"+agent(self("model-agent")), 0, map[string]modelCase{
		"counted": {steps: steps(deployed+plain, deployed+streamed), blocks: fault("rate_limit", onModel), condition: oneCall + " && stdout startsWith '429'"},
	})
	if !slices.Equal(api.seen(), []string{key}) {
		t.Errorf("the API got the keys %q", api.seen())
	}
	runCases(t, agent(self("model-agent"), `pass_env = ["AZURE_OPENAI_ENDPOINT"]`), 0, map[string]modelCase{
		"scripted": {steps: steps("$AZURE_OPENAI_ENDPOINT/openai/deployments/d/chat/completions" + plain), blocks: "model {\nturn { text = \"Hello.\" }\n}", condition: "stdout contains 'Hello.'"},
	})
}
