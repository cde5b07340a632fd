package door

import (
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
)

func TestDrainHearsARequestSentJustBeforeIt(t *testing.T) {
	s, err := Listen()
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	var heard atomic.Int64
	s.mu.Lock()
	s.trial = &trial{prefix: "/p", ctx: t.Context(), mounts: map[string]http.Handler{"x": http.HandlerFunc(func(http.ResponseWriter, *http.Request) { heard.Add(1) })}}
	s.mu.Unlock()
	for sent := int64(1); sent <= 500; sent++ {
		conn, err := net.Dial("tcp", s.listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, "GET /p/x HTTP/1.1\r\nHost: localhost\r\n\r\n")
		_ = conn.Close()
		if s.Drain(); heard.Load() != sent {
			t.Fatalf("request %d was not heard", sent)
		}
		s.Drain() // with nothing to hear, it must leave the port as it was
	}
}
