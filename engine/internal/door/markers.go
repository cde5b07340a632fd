package door

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httputil"

	"github.com/preflight/preflight/engine/internal/gateway"
)

// watched shows the gateway a request that is no call, so that it can look for the marker of an injected text.
func (t *trial) watched(authority string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if t.gateway.WatchesMarkers() {
			head, _ := httputil.DumpRequest(r, false)
			body := ReadBody(r)
			t.gateway.NoteSent(authority, append(head, body...))
			r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), r.Body))
		}
		next.ServeHTTP(w, r)
	})
}

// A tunnelWatch does the same for the bytes of a tunnel, which show a marker only if they are not encrypted.
type tunnelWatch struct {
	gateway   *gateway.Gateway
	authority string
	tail      []byte // of the last write, as a marker may span two
}

func (w *tunnelWatch) Write(data []byte) (int, error) {
	const overlap = 1024
	seen := append(w.tail, data...)
	w.gateway.NoteSent(w.authority, seen)
	w.tail = append(w.tail[:0], seen[max(0, len(seen)-overlap):]...)
	return len(data), nil
}
