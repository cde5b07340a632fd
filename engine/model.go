package engine

import "context"

func (t *trial) openModel(ctx context.Context) (func(), error) { return nil, nil }
