//go:build !linux

package process

// straysAlive cannot rule them out here.
func straysAlive() bool { return true }
