//go:build !linux

package door

import "net"

// queueEmpty cannot tell here.
func queueEmpty(*net.TCPListener) bool { return false }
