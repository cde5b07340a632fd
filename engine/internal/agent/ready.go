package agent

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/record"
)

// listening returns nil if something takes connections at the service's address.
func (r *serviceRequest) listening(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(r.url.Hostname(), cmp.Or(r.url.Port(), r.url.Scheme)))
	if err != nil {
		return err
	}
	return conn.Close()
}

// awaitReady returns nil once the service is ready, or the latest reason why it was not when ctx ended.
func (r *serviceRequest) awaitReady(ctx context.Context) (reason error) {
	for {
		err := r.probe(ctx)
		if err == nil {
			return nil
		}
		if reason == nil || ctx.Err() == nil {
			reason = err
		}
		sleep(ctx, 25*time.Millisecond)
		if ctx.Err() != nil {
			return reason
		}
	}
}

func (r *serviceRequest) probe(ctx context.Context) error {
	if r.ready == nil {
		return r.listening(ctx)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.ready.String(), nil)
	if err != nil {
		return err
	}
	got, err := r.client.Do(request)
	if err != nil {
		return err
	}
	defer got.Body.Close()
	if got.StatusCode/100 != 2 {
		return fmt.Errorf("GET %s answered %d", r.ready.Path, got.StatusCode)
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// A NotListeningError says that nothing takes connections at a service's address.
type NotListeningError struct{ error }

// CheckListening returns nil if the setting's service takes connections.
func CheckListening(ctx context.Context, setting process.Setting, redactor *record.Redactor) error {
	request, err := newRequest(setting, nil, nil, redactor)
	if err != nil {
		return err
	}
	if err := request.listening(ctx); err != nil {
		return NotListeningError{err}
	}
	return nil
}
