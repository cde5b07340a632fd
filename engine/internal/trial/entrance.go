package trial

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/gateway"
	"github.com/preflight/preflight/spec"
)

// An entrance is the door that one start of an agent is told of: the trial's own, or one at the agent's gateway_address.
type entrance struct {
	*door.Server
	own           *door.Server
	gateway       *gateway.Gateway
	agent         *spec.Agent
	turn, attempt int
	handedOff     func() bool
}

func (e *entrance) HandedOff() bool { return e.handedOff() }

func (e *entrance) Admit() {
	e.own.Host(e.agent)
	e.gateway.Admit(e.agent, e.turn, e.attempt)
	if e.Server != e.own {
		e.Join(e.own)
	}
}

func (e *entrance) Dismiss() {
	e.Drain()
	e.gateway.Dismiss()
}

func (e *entrance) Detach() {
	e.gateway.Dismiss()
	e.Forget()
	if e.Server != e.own {
		e.Leave()
	}
}

// useFixedDoor moves the agent's addresses to its gateway_address, once any earlier trial's calls have died down there.
func (e *execution) useFixedDoor(ctx context.Context, entry *entrance, variables map[string]string) (err error) {
	a := entry.agent
	if entry.Server, err = e.host.Shared.fixedDoor(a.GatewayAddress); err != nil {
		return err
	}
	base := "http://" + a.GatewayAddress
	move := strings.NewReplacer(e.urls.HTTP, base, e.urls.API, base)
	for name, value := range variables {
		variables[name] = move.Replace(value)
	}
	if !a.AlreadyRunning() {
		return nil
	}
	defer e.clock.Pause()()
	ctx, cancel := context.WithTimeout(ctx, a.Service.Settle+10*time.Second)
	defer cancel()
	if quiet := entry.Quiet(ctx, time.Time{}, a.Service.Settle); !quiet {
		return fmt.Errorf("%s is still being called for an earlier trial, whose calls would count in this one; restart the agent %s", a.GatewayAddress, a.Name)
	}
	return nil
}
