package ownmodel

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/preflight/preflight/engine/record"
)

func digest(request []byte) string {
	sum := sha256.Sum256(request)
	return fmt.Sprintf("sha256:%x", sum[:8])
}

// Recall returns a transport that gives a parked trial's answers again, so that its conversation comes back to where it was.
func Recall(earlier []record.OwnModelCall, real http.RoundTripper) http.RoundTripper {
	return recall{earlier, real}
}

type recall struct {
	earlier []record.OwnModelCall
	real    http.RoundTripper
}

func (r recall) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(r.earlier, func(call record.OwnModelCall) bool { return call.Request == digest(body) })
	if i < 0 {
		again := request.Clone(request.Context())
		again.Body = io.NopCloser(bytes.NewReader(body))
		return r.real.RoundTrip(again)
	}
	answer, _ := json.Marshal(object{"recalled": true, "content": []object{{"text": r.earlier[i].Answer}}})
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(bytes.NewReader(answer)), Request: request}, nil
}

// wasRecalled reports whether an answer came from [Recall], and so cost nothing.
func wasRecalled(data []byte) bool {
	var answer struct{ Recalled bool }
	return json.Unmarshal(data, &answer) == nil && answer.Recalled
}
