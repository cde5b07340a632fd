package model

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/engine/record"
)

// maxWithheld is how many answers to one request may be kept from the agent before it is ended.
const maxWithheld = 20

// An interception is the work on one request of the agent's. If the agent gives up or the model fails,
// a retry of that request takes it up again, so that no call passes the pipeline twice.
type interception struct {
	turns    []any // answers that were withheld whole, with their results
	results  []any // those of the latest
	withheld int
	answer   *heldAnswer                    // nil while the model has yet to be asked
	passed   map[int]*gateway.InProcessCall // by the index of the call in it
}

type retryKey struct {
	turn, attempt int
	request       string
}

// A heldAnswer takes the agent's place until its calls have passed the pipeline.
type heldAnswer struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (h *heldAnswer) Header() http.Header    { return h.header }
func (h *heldAnswer) WriteHeader(status int) { h.status = status }

func (h *heldAnswer) Write(data []byte) (int, error) {
	h.status = cmp.Or(h.status, http.StatusOK)
	return h.body.Write(data)
}

func (h *heldAnswer) streamed() bool {
	return strings.HasPrefix(h.header.Get("Content-Type"), eventStream)
}

func (h *heldAnswer) sendTo(w http.ResponseWriter, body []byte) {
	maps.Copy(w.Header(), h.header)
	w.Header().Del("Content-Length")
	w.WriteHeader(h.status)
	_, _ = w.Write(body)
}

// intercept asks the model until it gives an answer that is more than calls that the agent may not have.
func (x *exchange) intercept() {
	if refusal := x.refusalForUnseen(); refusal != nil {
		x.refuse(*refusal)
		return
	}
	conversation, changed := x.restoreConversation()
	key := retryKey{request: digest(x.body)}
	key.turn, key.attempt = x.Gateway.Start()
	work, finished := x.takeUnfinished(key), false
	defer func() {
		if !finished {
			x.mu.Lock()
			defer x.mu.Unlock()
			x.unfinished[key] = work
		}
	}()
	for !finished {
		if work.withheld >= maxWithheld {
			x.endForWithheld()
		}
		if work.answer == nil {
			work.answer, work.passed = x.askModel(x.nextRequest(conversation, changed, work)), map[int]*gateway.InProcessCall{}
		}
		if work.answer == nil {
			return
		}
		finished = x.passCalls(work)
	}
}

func (p *Proxy) takeUnfinished(key retryKey) *interception {
	p.mu.Lock()
	defer p.mu.Unlock()
	work := cmp.Or(p.unfinished[key], &interception{})
	delete(p.unfinished, key)
	return work
}

// refusalForUnseen refuses a request whose calls could reach the agent without passing the pipeline.
func (x *exchange) refusalForUnseen() *failure {
	if field[float64](x.fields, "n") <= 1 && !field[bool](x.fields, "background") || !slices.ContainsFunc(x.offeredTools(), x.isInProcess) {
		return nil
	}
	const why = "in_process tools cannot be followed in a request with n above 1 or background; have the agent ask for one answer and wait for it"
	x.mu.Lock()
	defer x.mu.Unlock()
	x.unfollowed = why
	return &failure{status: http.StatusBadRequest, message: "Preflight: " + why + "."}
}

func (p *Proxy) isInProcess(name string) bool {
	tool := p.Gateway.Suite.Tool(name)
	return tool != nil && tool.InProcess
}

// endForWithheld does not return.
func (x *exchange) endForWithheld() {
	x.mu.Lock()
	x.overspent = cmp.Or(x.overspent, fmt.Sprintf("its model asked only for calls that were refused, %d times running", maxWithheld))
	x.mu.Unlock()
	x.End(record.OverBudget)
	x.withhold()
}

func (x *exchange) nextRequest(conversation []any, changed bool, work *interception) *request {
	switch {
	case work.withheld > 0 && field[any](x.fields, "conversation") != nil: // the vendor has stored the rest
		return x.withConversation(work.results)
	case work.withheld > 0 || changed:
		return x.withConversation(slices.Concat(conversation, work.turns))
	}
	return x.request
}

// askModel returns nil if the agent has been given an error instead.
func (x *exchange) askModel(r *request) *heldAnswer {
	held := &heldAnswer{header: http.Header{}}
	(&exchange{Proxy: x.Proxy, request: r, w: x.w, ctx: x.ctx, held: held}).answer()
	data := held.body.Bytes()
	switch {
	case held.status == 0:
	case held.status != http.StatusOK:
		held.sendTo(x.w, data)
	case parseAnswer(data, held.streamed()).failed():
		held.sendTo(x.w, x.withoutInProcess(data, held.streamed()))
	default:
		return held
	}
	return nil
}

// withoutInProcess is for a broken answer, whose calls pass no pipeline and so must not reach the agent.
func (x *exchange) withoutInProcess(data []byte, streamed bool) []byte {
	if !x.intercepts {
		return data
	}
	var indexes []int
	calls, _ := dialects[x.api].read(parseAnswer(data, streamed).documents)
	for _, call := range calls {
		if x.isInProcess(call.name) {
			indexes = append(indexes, call.index)
		}
	}
	return removeCalls(dialects[x.api], data, streamed, indexes)
}

// passCalls takes an answer's in-process calls through the pipeline, and reports whether the agent was given what is left.
func (x *exchange) passCalls(work *interception) (delivered bool) {
	d, data, streamed := dialects[x.api], work.answer.body.Bytes(), work.answer.streamed()
	calls, turn := d.read(parseAnswer(data, streamed).documents)
	var kept []toolCall
	var withheld []withheldCall
	var indexes []int
	var passedInOrder []*gateway.InProcessCall
	for _, call := range calls {
		if work.passed[call.index] == nil && x.isInProcess(call.name) {
			passed := x.Gateway.CallInProcess(x.ctx, call.name, []byte(call.args))
			if passed == nil {
				hangUp()
			}
			work.passed[call.index] = passed
		}
		passed := work.passed[call.index]
		if passed != nil {
			passedInOrder = append(passedInOrder, passed)
		}
		if passed == nil || passed.Runs {
			kept = append(kept, call)
		} else {
			withheld = append(withheld, withheldCall{call, wordAnswer(passed.Answer), !passed.Answer.OK(), kept == nil})
			indexes = append(indexes, call.index)
		}
	}
	stayed := x.Gateway.Deliver(passedInOrder)
	if !stayed {
		hangUp()
	}
	if kept == nil && withheld != nil {
		work.results, work.answer = d.results(withheld), nil
		work.turns = append(append(work.turns, turn...), work.results...)
		work.withheld++
		return false
	}
	x.noteDelivered(kept, withheld, work)
	work.answer.sendTo(x.w, removeCalls(d, data, streamed, indexes))
	return true
}

func (p *Proxy) noteDelivered(calls []toolCall, withheld []withheldCall, work *interception) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, call := range calls {
		delivered := deliveredCall{inProcess: work.passed[call.index]}
		if i == 0 {
			delivered.earlier, delivered.siblings = work.turns, withheld
		}
		p.delivered[call.id] = append(p.delivered[call.id], delivered)
		if itemID := asText(call.item["id"]); itemID != call.id && itemID != "" { // responses may refer to it by this
			p.delivered[itemID] = append(p.delivered[itemID], delivered)
		}
	}
}
