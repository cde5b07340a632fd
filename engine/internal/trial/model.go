package trial

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/cassette"
	"github.com/preflight/preflight/engine/internal/model"
	"github.com/preflight/preflight/spec"
)

// standInKey satisfies an SDK that will not start without a key, where the agent needs none.
const standInKey = "preflight-needs-no-key"

func (e *execution) openModel(context.Context) (func(), error) {
	declared, scripted := e.config.Suite.Model, len(e.job.Scenario.Model.Script) > 0
	// Without a model block, the proxy still takes what is sent to the vendors' own hosts.
	advertised := declared != nil || scripted || e.config.Suite.HasInProcessTools()
	declared = cmp.Or(declared, spec.VendorModel)
	real := e.liveModel()
	if e.config.Observer != nil {
		real = e.config.Observer.WatchModel(real)
	}
	if len(e.job.Parked) > 0 {
		real = model.Recall(&e.job.Parked[len(e.job.Parked)-1], e.config.Reveal, real)
	}
	proxy := model.New(model.Config{
		Gateway: e.gateway, Model: declared, Scenario: e.job.Scenario, Secrets: e.config.Secrets, Redactor: e.config.Redactor, Transport: e.modelTransport(real), Now: e.now, End: e.end,
		Reported: func(err error) bool { return errors.As(err, new(*cassette.Departure)) },
		Steady:   strings.NewReplacer(e.folder.Work, "$(PREFLIGHT_WORKDIR)", e.urls.HTTP, "$(PREFLIGHT_URL)", e.job.ID, "$(PREFLIGHT_TRIAL_ID)").Replace,
	})
	address := e.door.Mount("model", proxy)
	closer := func() {
		proxy.Close(e.record)
		e.dropSecretAnswers()
		if !advertised && len(e.record.ModelCalls) == 0 {
			e.record.Usage = nil
		}
	}
	if !advertised {
		return closer, nil
	}
	maps.Copy(e.variables, model.Variables(address))
	if e.usesAzure() {
		e.variables["AZURE_OPENAI_ENDPOINT"] = address
	}
	if scripted || e.config.Cassettes.Replay || declared.OpenAI.Secret != "" {
		e.variables["OPENAI_API_KEY"] = standInKey
		if e.usesAzure() {
			e.variables["AZURE_OPENAI_API_KEY"] = standInKey
		}
	}
	if scripted || e.config.Cassettes.Replay || declared.Anthropic.Secret != "" {
		e.variables["ANTHROPIC_API_KEY"] = standInKey
	}
	return closer, nil
}

// usesAzure is strict, as some agents turn to Azure whenever its variables are set, and its key must reach no other vendor.
func (e *execution) usesAzure() bool {
	declared := e.config.Suite.Model
	if declared != nil && declared.OpenAI.Azure() {
		return true
	}
	return len(e.job.Scenario.Model.Script) > 0 && slices.Contains(e.job.Scenario.Agent.PassEnv, "AZURE_OPENAI_ENDPOINT")
}

// dropSecretAnswers keeps a parked trial from storing a secret that a stream gave in pieces, which redaction would miss.
func (e *execution) dropSecretAnswers() {
	if len(e.gateway.Unheard()) == 0 {
		return
	}
	tainted := false
	for i := range e.record.ModelCalls {
		c := &e.record.ModelCalls[i]
		tainted = tainted || c.Answer != nil && len(e.config.Redactor.Leaks(model.Spelled(c.Answer.Body))) > 0
		if tainted {
			c.Answer = nil
		}
	}
}
