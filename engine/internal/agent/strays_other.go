//go:build !linux

package agent

// straysAlive cannot rule them out here.
func straysAlive() bool { return true }
