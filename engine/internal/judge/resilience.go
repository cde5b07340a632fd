package judge

func (t *trial) resilience(f *findings) {}
