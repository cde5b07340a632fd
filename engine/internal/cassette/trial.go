package cassette

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/preflight/preflight/engine/internal/backend"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/jsonvalue"
)

type recordedTrial struct {
	then, now string // the trials' ids
	redactor  *record.Redactor
	mu        sync.Mutex
	unused    []record.Call
}

// OfTrial answers for the real tools of the trial with that id, as they answered in a recorded one.
func OfTrial(recorded *record.Trial, id string, redactor *record.Redactor) backend.Backend {
	return &recordedTrial{then: recorded.ID, now: id, redactor: redactor, unused: slices.Clone(recorded.Calls)}
}

func (r *recordedTrial) Call(request backend.Request) (backend.Outcome, error) {
	tool := request.Tool
	var args map[string]any
	_ = jsonvalue.Unmarshal(request.Body, &args)
	args, _ = r.redactor.Value(args).(map[string]any) // as the recorded ones are
	want := strings.ReplaceAll(tool.Fingerprint(args), r.now, r.then)
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, c := range r.unused {
		if c.Real && c.Tool == tool.Name && tool.Fingerprint(c.Args) == want {
			r.unused = slices.Delete(r.unused, i, i+1)
			answer := *cmp.Or(c.Actual, &c.Answer)
			answer.Notice = ""
			return backend.Outcome{Answer: answer}, nil
		}
	}
	return backend.Outcome{}, errors.New("the recorded trial made no such call, and a replay touches no real system")
}
