package testkit

import (
	"errors"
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
	address, err := FindFreeAddress()
	Must(t, err)
	return address
}

// FindFreeAddress is FreeAddress for a caller that has no test.
func FindFreeAddress() (string, error) {
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", firstPort+(portStart+portsGiven.Add(1))%ports)
		taken, err := net.Dial("tcp", address)
		if err != nil {
			return address, nil
		}
		_ = taken.Close()
	}
	return "", errors.New("no port is free")
}
