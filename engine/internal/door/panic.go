package door

import (
	"errors"
	"net/http"
)

// reportPanic is deferred by a handler, whose panic net/http would hide, leaving the agent to take the blame.
func (t *trial) reportPanic() {
	cause := recover()
	if cause == nil {
		return
	}
	if err, _ := cause.(error); !errors.Is(err, http.ErrAbortHandler) {
		t.gateway.Broke(cause)
	}
	panic(http.ErrAbortHandler)
}
