//go:build !linux

package process

// Supervise does nothing: only Linux has a watchdog.
func Supervise() {}

func watch() {}
