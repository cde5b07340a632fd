package record

// An Event is one that a simulation emitted.
type Event struct{}
