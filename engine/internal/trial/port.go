package trial

import (
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
	"time"
)

// Ports for agents lie below those that the system hands out, so no socket takes one before its agent does.
const firstPort, ports = 20_000, 12_000

var (
	portStart  = rand.Int64N(ports) // two runs on one machine then rarely meet
	portsGiven atomic.Int64
)

// reservePort sets PREFLIGHT_PORT to a free loopback port, for an agent that listens.
// It does not listen there to find out: another trial's fork would keep that socket open for a moment.
func (e *execution) reservePort() error {
	const tries = 100
	for try := 0; e.variables["PREFLIGHT_PORT"] == ""; try++ {
		if try == tries {
			return errors.New("cannot find a free port for the agent; stop what is listening on ports 20000 to 31999")
		}
		port := strconv.FormatInt(firstPort+(portStart+portsGiven.Add(1))%ports, 10)
		if taken, err := net.DialTimeout("tcp", "127.0.0.1:"+port, time.Second); err == nil {
			_ = taken.Close()
		} else {
			e.variables["PREFLIGHT_PORT"] = port
		}
	}
	return nil
}
