package service

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"time"
)

// Listening returns nil if something takes connections at the service's address.
func (c *Call) Listening(ctx context.Context) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(c.url.Hostname(), cmp.Or(c.url.Port(), c.url.Scheme)))
	if err != nil {
		return err
	}
	return conn.Close()
}

// AwaitReady returns nil once the service is ready, or the latest reason why it was not when ctx ended.
func (c *Call) AwaitReady(ctx context.Context) (reason error) {
	for {
		err := c.probe(ctx)
		if err == nil {
			return nil
		}
		if reason == nil || ctx.Err() == nil {
			reason = err
		}
		if !pause(ctx, 25*time.Millisecond) {
			return reason
		}
	}
}

func (c *Call) probe(ctx context.Context) error {
	if c.ready == nil {
		return c.Listening(ctx)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.ready.String(), nil)
	if err != nil {
		return err
	}
	response, err := c.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("GET %s answered %d", c.ready.Path, response.StatusCode)
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) (stayed bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
