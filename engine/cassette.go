package engine

import "context"

// replaying reports whether answers come from cassettes, so that nothing real is touched.
func (p *Plan) replaying() bool { return false }

// openCassette puts itself before t.gateway.Upstreams.
func (t *trial) openCassette(ctx context.Context) (func(), error) { return nil, nil }
