package model

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// forward sends the request to the real API.
func (x *exchange) forward() {
	answer, err := x.roundTrip()
	if err == nil && x.hideUsage && refusesStreamOptions(answer) {
		_ = answer.Body.Close()
		x.body, x.hideUsage = x.asSent, false
		answer, err = x.roundTrip()
	}
	switch {
	case err == nil:
		defer answer.Body.Close()
		x.noteStatus(answer.StatusCode)
		x.relay(answer)
		return
	case x.Reported(err):
		x.refuse(failure{status: http.StatusBadRequest, message: "Preflight: the request is not in the cassette."})
	case x.ctx.Err() == nil:
		if neverSent(err) {
			x.call.Tokens = &record.Tokens{}
		}
		x.noteFailure("gave no answer: " + err.Error())
		x.refuse(failure{status: http.StatusBadGateway, message: "Preflight: the model's API gave no answer."})
	}
	x.undoFault()
}

func (x *exchange) vendor() spec.ModelAPI {
	if x.anthropic {
		return x.Model.Anthropic
	}
	return x.Model.OpenAI
}

func (x *exchange) roundTrip() (*http.Response, error) {
	out, err := x.outgoing(x.ctx, x.vendor().URL, x.Secrets[x.vendor().Secret])
	if err != nil {
		return nil, err
	}
	return x.Transport.RoundTrip(out)
}

// refusesStreamOptions leaves the answer readable.
func refusesStreamOptions(answer *http.Response) bool {
	if answer.StatusCode != http.StatusBadRequest && answer.StatusCode != http.StatusUnprocessableEntity {
		return false
	}
	said, _ := io.ReadAll(io.LimitReader(answer.Body, maxBody))
	_ = answer.Body.Close()
	answer.Body = io.NopCloser(bytes.NewReader(said))
	return bytes.Contains(said, []byte("stream_options")) || bytes.Contains(said, []byte("include_usage"))
}

// noteStatus keeps a real outage, a spent quota or a bad key of ours from being judged as the agent's behaviour.
func (x *exchange) noteStatus(status int) {
	switch secret := x.vendor().Secret; {
	case status == http.StatusOK:
		x.mu.Lock()
		defer x.mu.Unlock()
		delete(x.unserved, x.service())
	case !x.metered():
	case status == http.StatusPaymentRequired || status == http.StatusTooManyRequests:
		x.noteFailure(fmt.Sprintf("answered %d; check the account's credit and rate limits, or lower --parallel", status))
	case status >= http.StatusInternalServerError:
		x.noteFailure(fmt.Sprintf("answered %d; run again once it is back", status))
	case secret != "" && (status == http.StatusUnauthorized || status == http.StatusForbidden):
		x.noteFailure(fmt.Sprintf("answered %d to the secret %s; check its value", status, secret))
	}
}

// noteFailure makes the trial an error, unless a later request to the same service succeeds.
func (x *exchange) noteFailure(what string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.ctx.Err() == nil { // else the agent hung up
		x.unserved[x.service()] = fmt.Sprintf("the model's API at %s %s", x.vendor().URL, what)
	}
}

// service is the same for every API that generates, as an agent may fall back from one vendor to the other.
func (r *request) service() string {
	if r.api == other {
		return r.path
	}
	return ""
}

func neverSent(err error) bool {
	failed, ok := errors.AsType[*net.OpError](err)
	return ok && failed.Op == "dial"
}
