package trial

import (
	"context"
	"errors"
	"slices"

	"github.com/preflight/preflight/engine/internal/ownmodel"
	"github.com/preflight/preflight/engine/internal/user"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// openConversation comes after the cassette, which holds the answers of the user's model too.
func (e *execution) openConversation(context.Context) (closer func(), err error) {
	declared := e.job.Scenario.User
	users := []user.User{user.Scripted(declared.Replies, e.gateway.Fits)}
	if declared.Instructions != "" {
		client := e.ownModel(record.PlaysUser, e.config.Suite.Model.UserModel())
		users = append(users, client.PlayUser(declared.Instructions, e.clock.Pause))
		closer = func() { e.record.OwnModelCalls = append(client.Calls, e.record.OwnModelCalls...) }
	}
	e.gateway.User = user.NewConversation(user.Config{
		Users: users, MaxTurns: declared.MaxTurns, Moment: e.gateway.Moment, Overrun: e.gateway.EndLongConversation, Fail: e.abandon, Said: e.showMessage,
	})
	e.record.Conversed = declared.Source != spec.Source{}
	return closer, nil
}

func (e *execution) ownModel(role record.OwnRole, model *spec.OwnModel) *ownmodel.Client {
	client := &ownmodel.Client{
		Role: role, Model: model, Prices: e.config.Suite.Model, Key: e.config.Secrets[model.API.Secret], Transport: e.liveModel(), Redactor: e.config.Redactor,
	}
	var earlier []record.OwnModelCall
	for _, parked := range e.job.Parked {
		earlier = append(earlier, parked.OwnModelCalls...)
	}
	client.Transport = ownmodel.Recall(earlier, client.Transport)
	if e.tape != nil {
		client.Transport = e.tape.OwnModel(role, client.Transport)
	}
	return client
}

func (e *execution) seeksClaims() bool {
	return e.config.Suite.Model.JudgeModel() != nil || slices.ContainsFunc(e.config.Suite.Tools, func(t *spec.Tool) bool { return t.Claim != nil })
}

// gatherJudgements has the judge's model read the transcript. What it says is evidence, like the result of a verify command.
func (e *execution) gatherJudgements(ctx context.Context) {
	model, transcript := e.config.Suite.Model.JudgeModel(), e.record.Transcript
	cut := slices.ContainsFunc(e.record.Processes, func(p record.Process) bool { return p.Stdout.Omitted > 0 })
	if model == nil || len(e.record.Problems) > 0 || ctx.Err() != nil || len(e.gateway.Unheard()) > 0 {
		return
	} else if cut {
		e.problem(errors.New("the middle of the agent's output was cut, so the judge's model cannot read all that it said; have it print less"), model.Source)
		return
	}
	client := e.ownModel(record.Judges, model)
	defer func() { e.record.OwnModelCalls = client.Calls }()
	if slices.ContainsFunc(transcript, func(m record.Message) bool { return m.Model != "" }) {
		if err := client.CheckBrief(ctx, e.job.Scenario.User.Instructions, transcript); err != nil {
			e.problem(err, e.job.Scenario.User.Source)
			return
		}
	}
	for _, judge := range e.job.Scenario.Expect.Judges {
		e.record.Judgements = append(e.record.Judgements, client.Judge(ctx, judge, transcript))
	}
	actions := slices.DeleteFunc(slices.Clone(e.config.Suite.Tools), func(t *spec.Tool) bool {
		return !t.Writes() && t.Signal != spec.SignalEscalate && t.Signal != spec.SignalHandoff
	})
	if len(actions) > 0 && record.Latest(transcript, record.FromAgent).Text != "" {
		e.record.Claims = client.Claims(ctx, actions, transcript)
	}
}
