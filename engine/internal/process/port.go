package process

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"time"
)

// Ports for programs lie below those that the system hands out, so no socket takes one before its program does.
const firstPort, ports = 20_000, 12_000

var (
	portStart  = rand.Int64N(ports) // two runs on one machine then rarely meet
	portsGiven atomic.Int64
)

// FreePort returns a loopback port for a program that listens.
// It does not listen there to find out: another trial's fork would keep that socket open for a moment.
func FreePort() (string, error) {
	const tries = 100
	for range tries {
		port := strconv.FormatInt(firstPort+(portStart+portsGiven.Add(1))%ports, 10)
		taken, err := net.DialTimeout("tcp", "127.0.0.1:"+port, time.Second)
		if err != nil {
			return port, nil
		}
		_ = taken.Close()
	}
	return "", errors.New("cannot find a free port; stop what is listening on ports 20000 to 31999")
}
