package trial

import "github.com/preflight/preflight/engine/internal/process"

// reservePort sets PREFLIGHT_PORT to a free loopback port, for an agent that listens.
func (e *execution) reservePort() (err error) {
	if e.variables["PREFLIGHT_PORT"] == "" {
		e.variables["PREFLIGHT_PORT"], err = process.FreePort()
	}
	return err
}
