package spec

// A Service is an agent that is called over the network.
type Service struct{}
