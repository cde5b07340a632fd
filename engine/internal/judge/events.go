package judge

// events returns the trial's events, as conditions see them.
func (t *trial) events() []any { return []any{} }

func (t *trial) unfiredEventFaults() []violation { return nil }
