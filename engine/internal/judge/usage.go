package judge

// usage returns the trial's use of its model, as conditions see it.
func (t *trial) usage() any { return nil }

func (t *trial) unfiredModelFaults() []violation { return nil }

// modelBudget finds a budget that cannot be judged because usage is unknown.
func (t *trial) modelBudget(f *findings) {}
