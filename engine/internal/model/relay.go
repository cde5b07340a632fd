package model

import (
	"bufio"
	"bytes"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/record"
)

const eventStream = "text/event-stream"

// relay passes an answer on to the agent, and reads its usage on the way.
func (x *exchange) relay(answer *http.Response) {
	x.call.Status, x.call.Recalled = answer.StatusCode, answer.Header.Get(RecalledHeader) != ""
	answer.Header.Del(RecalledHeader)
	maps.Copy(x.w.Header(), backend.EndToEnd(answer.Header))
	var whole bytes.Buffer
	body := io.TeeReader(http.MaxBytesReader(nil, answer.Body, maxBody), &whole)
	contentType := answer.Header.Get("Content-Type")
	keep := func() {
		if x.api != other {
			x.call.Answer = &record.ModelAnswer{Request: digest(x.body), ContentType: contentType, Body: whole.String()}
		}
	}
	ok, streamed := answer.StatusCode == http.StatusOK, strings.HasPrefix(contentType, eventStream)
	if ok {
		defer func() { x.noteAsked(whole.Bytes(), streamed) }()
	} else {
		x.undoFault()
	}
	if ok && streamed && x.fault == nil {
		x.relayStream(body, keep)
		return
	}
	data, err := io.ReadAll(body)
	if err != nil {
		x.undoFault()
		x.call.Status = 0
		x.noteFailure("broke off its answer")
		hangUp()
	}
	if ok {
		keep()
	}
	m := meter{}
	switch {
	case x.truncates():
		for _, document := range parseAnswer(data, streamed).documents {
			m.read(encode(document))
		}
		data = x.truncate(data, streamed)
		whole = *bytes.NewBuffer(data) // what the agent was asked for
		x.w.Header().Del("Content-Length")
	case x.fault != nil:
		x.cut(data, streamed)
	default:
		m.read(data)
	}
	if ok && m.failed {
		x.noteFailure("answered with an error")
	}
	x.call.Tokens, x.call.ServedBy = m.tokens(x.api), m.model
	// A refusal uses nothing. After a redirect or a gateway's failure, the model may have run.
	if status := answer.StatusCode; x.call.Tokens == nil && status >= 400 && status != http.StatusBadGateway && status != http.StatusGatewayTimeout {
		x.call.Tokens = &record.Tokens{}
	}
	withinBudget := x.settle()
	if !withinBudget {
		x.withhold()
	}
	x.w.WriteHeader(answer.StatusCode)
	_, _ = x.w.Write(data)
}

func (x *exchange) relayStream(body io.Reader, keep func()) {
	m := meter{}
	finish := func() {
		x.call.Tokens = m.tokens(x.api)
		withinBudget := x.settle()
		if !withinBudget {
			x.withhold()
		}
	}
	x.send(nil)
	events := splitEvents(body)
	for events.Scan() {
		usageOnly := m.read(dataOf(events.Bytes()))
		x.call.ServedBy = m.model
		if m.failed {
			x.noteFailure("ended its stream with an error")
		}
		if m.ended && !x.settled {
			keep()
			finish()
		}
		if !usageOnly || !x.hideUsage {
			x.send(events.Bytes())
		}
	}
	if events.Err() != nil && !m.ended {
		x.noteFailure("broke off its stream")
		hangUp()
	}
	// Some servers end a chat stream without [DONE].
	if !x.settled && m.usageCameLast {
		keep()
		finish()
	}
}

// cut sends the first half of an answer, and drops the connection.
func (x *exchange) cut(data []byte, streamed bool) {
	data = x.withoutInProcess(data, streamed)
	part := data[:len(data)/2]
	if streamed {
		var events [][]byte
		m := meter{}
		for all := splitEvents(bytes.NewReader(data)); all.Scan(); {
			m.read(dataOf(all.Bytes()))
			if m.ended || m.stopped {
				break
			}
			events = append(events, slices.Clone(all.Bytes()))
		}
		part = slices.Concat(events[:(len(events)+1)/2]...)
	}
	x.send(part)
	hangUp()
}

// withhold keeps back the end of an answer that broke the budget, while the agent is ended.
func (x *exchange) withhold() {
	<-x.ctx.Done()
	hangUp()
}

func (x *exchange) send(data []byte) {
	_, _ = x.w.Write(data)
	_ = http.NewResponseController(x.w).Flush()
}

// hangUp drops the connection. It does not return.
func hangUp() { panic(http.ErrAbortHandler) }

// splitEvents yields each server-sent event with its closing blank line.
func splitEvents(stream io.Reader) *bufio.Scanner {
	events := bufio.NewScanner(stream)
	events.Buffer(nil, maxBody)
	events.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := 0
		for line := range bytes.Lines(data) {
			end += len(line)
			if string(line) == "\n" || string(line) == "\r\n" {
				return end, data[:end], nil
			}
		}
		if atEOF && end > 0 {
			return end, data, nil
		}
		return 0, nil, nil
	})
	return events
}

func dataOf(event []byte) (data []byte) {
	for line := range bytes.Lines(event) {
		if rest, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			data = append(data, rest...)
		}
	}
	return bytes.TrimSpace(data)
}
