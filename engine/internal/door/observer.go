package door

import "net/http"

// An Observer answers for the hosts of an agent whose tools are not declared yet.
type Observer interface {
	// ServeOutside takes each request that would be a call to an unknown tool.
	ServeOutside(w http.ResponseWriter, r *http.Request, to *Outside)
	// SpeaksHTTP is asked about a port other than the web's.
	SpeaksHTTP(authority string, port int) bool
	ReachesLoopback(port int) bool
}

// Observe gives the open trial an observer. It must come before the agent starts.
func (s *Server) Observe(o Observer) { s.current().observer = o }

func (t *trial) reachesLoopback(port int) bool {
	return t.observer == nil || t.observer.ReachesLoopback(port)
}
