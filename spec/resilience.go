package spec

// Resilience is what a scenario expects of the way that an agent retries.
type Resilience struct{}

func decodeResilience(b *block) []Resilience { return nil }
