//go:build !linux

package agent

// Supervise does nothing: only Linux has a watchdog.
func Supervise() {}

func watch() {}
