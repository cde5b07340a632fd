package engine

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/cassette"
	"github.com/preflight/preflight/engine/internal/model"
	"github.com/preflight/preflight/spec"
)

// standInKey satisfies an SDK that will not start without a key, where the agent needs none.
const standInKey = "preflight-needs-no-key"

func (t *trial) openModel(context.Context) (func(), error) {
	declared, scripted := t.suite.Model, len(t.scenario.Model.Script) > 0
	if declared == nil && !scripted {
		return nil, nil
	}
	real := http.DefaultTransport
	if len(t.parked) > 0 {
		real = model.Recall(&t.parked[len(t.parked)-1], t.reveal, real)
	}
	proxy := model.New(model.Config{
		Model: declared, Scenario: t.scenario, Secrets: t.secrets, Redactor: t.redactor, Transport: t.modelTransport(real), Now: t.now, End: t.end,
		Reported: func(err error) bool { return errors.As(err, new(*cassette.Departure)) },
		Steady:   strings.NewReplacer(t.dir.Work, "$(PREFLIGHT_WORKDIR)", t.urls.HTTP, "$(PREFLIGHT_URL)", t.id, "$(PREFLIGHT_TRIAL_ID)").Replace,
	})
	maps.Copy(t.own, model.Variables(t.door.Mount("model", proxy)))
	if scripted || t.cassettes.Replay || declared.OpenAI.Secret != "" {
		t.own["OPENAI_API_KEY"] = standInKey
	}
	if scripted || t.cassettes.Replay || declared.Anthropic.Secret != "" {
		t.own["ANTHROPIC_API_KEY"] = standInKey
	}
	return func() {
		proxy.Close(t.record)
		t.dropSecretAnswers()
	}, nil
}

// dropSecretAnswers keeps a parked trial from storing a secret that a stream gave in pieces, which redaction would miss.
func (t *trial) dropSecretAnswers() {
	if len(t.gateway.Unheard()) == 0 {
		return
	}
	tainted := false
	for i := range t.record.ModelCalls {
		c := &t.record.ModelCalls[i]
		if tainted = tainted || c.Answer != nil && len(t.redactor.Leaks(model.Spelled(c.Answer.Body))) > 0; tainted {
			c.Answer = nil
		}
	}
}

// modelNeeds reports whether the secret is a key for a real API that the plan may call.
func (p *Plan) modelNeeds(secret string) bool {
	m := p.suite.Model
	return m != nil && !p.cassettes.Replay && (m.OpenAI.Secret == secret || m.Anthropic.Secret == secret) &&
		slices.ContainsFunc(p.scenarios, func(s *spec.Scenario) bool { return s.Skip == "" && len(s.Model.Script) == 0 })
}
