package testkit

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"testing"
)

// These lie below both the ports that Preflight gives agents and those that the system hands out.
const firstPort, ports = 10_000, 10_000

var (
	portStart  = rand.Int64N(ports) // packages are tested side by side
	portsGiven atomic.Int64
)

// FreeAddress returns a loopback address for another process to listen on.
// It does not listen there itself, as a parallel test's fork would keep the socket open.
func FreeAddress(t testing.TB) string {
	t.Helper()
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", firstPort+(portStart+portsGiven.Add(1))%ports)
		taken, err := net.Dial("tcp", address)
		if err != nil {
			return address
		}
		_ = taken.Close()
	}
	t.Fatal("no port is free")
	return ""
}
