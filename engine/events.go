package engine

import "context"

func (t *trial) openEvents(ctx context.Context) (func(), error) { return nil, nil }
