package engine

import "github.com/preflight/preflight/engine/internal/door/clidoor"

// StandIn plays a program that a tool's cli names, if an agent started this process as one. It then never returns.
func StandIn() { clidoor.RunStandIn() }
