package gateway

// NextReply takes the scenario's next reply for a question that no ask tool carried. It is nil if none is left.
func (g *Gateway) NextReply() (reply any) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.replies) > 0 {
		reply, g.replies = g.replies[0], g.replies[1:]
	}
	return reply
}
