package door

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
)

// ListenAt opens an address that an agent knows beforehand. It serves a trial, with no secret path, from Join to Leave.
func ListenAt(address string) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot open the gateway_address: %w; stop what is using it, such as another run, or choose another port", err)
	}
	return serve(listener, true), nil
}

// Join serves the trial that is open on another door.
func (s *Server) Join(other *Server) {
	other.mu.Lock()
	t := other.trial
	other.mu.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trial = t
}

// Leave turns every request away until the next Join.
func (s *Server) Leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trial = nil
}

// FromBrowser reports a request that a web page may have made, directly or through a name that leads to loopback.
func FromBrowser(r *http.Request) bool {
	host, _, _ := net.SplitHostPort(r.Host)
	if host == "" {
		host = r.Host
	}
	address, _ := netip.ParseAddr(host)
	return host != "localhost" && !address.IsLoopback() || r.Header.Get("Origin") != "" || r.Header.Get("Sec-Fetch-Site") != ""
}
