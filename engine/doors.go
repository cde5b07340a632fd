package engine

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/spec"
)

func (r *runner) takeDoor() (*door.Server, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last := len(r.doors) - 1; last >= 0 {
		server := r.doors[last]
		r.doors = r.doors[:last]
		return server, nil
	}
	return door.Listen()
}

// returnDoor closes a port that a living service knows: its REST routes have no secret path to keep it out of the next trial.
func (t *trial) returnDoor() {
	if t.door.Shut(); t.outlived() {
		t.door.Close()
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.doors = append(t.doors, t.door)
}

func (t *trial) returnFolder() {
	if t.outlived() {
		t.dir.Remove()
	} else {
		t.spares.Return(t.dir)
	}
}

// outlived reports whether an agent of the trial lives on after it.
func (t *trial) outlived() bool {
	return slices.ContainsFunc(t.suite.Reachable(t.scenario.Agent), (*spec.Agent).AlreadyRunning)
}

// fixedDoor returns the door at a gateway_address, which stays open for the rest of the run.
func (r *runner) fixedDoor(address string) (*door.Server, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.fixed[address] == nil {
		server, err := door.ListenAt(address)
		if err != nil {
			return nil, err
		}
		r.fixed[address] = server
	}
	return r.fixed[address], nil
}

func (r *runner) closeDoors() {
	r.spares.Close()
	for _, server := range r.doors {
		server.Close()
	}
	for _, server := range r.fixed {
		server.Close()
	}
}

// takeTurn waits until no other trial uses a fixed address that the scenario may need.
func (r *runner) takeTurn(ctx context.Context, scenario *spec.Scenario) (release func(), err error) {
	var addresses []string
	for _, a := range r.suite.Reachable(scenario.Agent) {
		if a.GatewayAddress != "" {
			addresses = append(addresses, a.GatewayAddress)
		}
		if a.Service != nil && a.Command != nil && !strings.Contains(a.Service.URL, "$(PREFLIGHT_PORT)") {
			addresses = append(addresses, "a service's own port")
		}
	}
	slices.Sort(addresses) // one order, so that no two trials wait for each other
	var held []*semaphore.Weighted
	release = func() {
		for _, turn := range held {
			turn.Release(1)
		}
	}
	for _, address := range slices.Compact(addresses) {
		found, _ := r.turns.LoadOrStore(address, semaphore.NewWeighted(1))
		turn := found.(*semaphore.Weighted)
		if err := turn.Acquire(ctx, 1); err != nil {
			return release, err
		}
		held = append(held, turn)
	}
	return release, nil
}
