package trial

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/preflight/preflight/engine/internal/door"
	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/spec"
)

// SharedResources are the ports and folders that the trials of one process take turns with. The zero value is ready.
type SharedResources struct {
	folders  process.FolderPool
	isolator process.Isolator
	caStores caStores
	trust    trust
	locks    sync.Map // a semaphore for each address that one trial uses at a time

	mu    sync.Mutex
	idle  []*door.Server
	fixed map[string]*door.Server // by gateway_address
}

func (s *SharedResources) takeDoor() (*door.Server, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.idle) - 1; last >= 0 {
		server := s.idle[last]
		s.idle = s.idle[:last]
		return server, nil
	}
	return door.Listen()
}

func (s *SharedResources) returnDoor(server *door.Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, server)
}

// fixedDoor returns the door at a gateway_address, which stays open until Close.
func (s *SharedResources) fixedDoor(address string) (*door.Server, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.fixed == nil {
		s.fixed = map[string]*door.Server{}
	}
	if s.fixed[address] == nil {
		server, err := door.ListenAt(address)
		if err != nil {
			return nil, err
		}
		s.fixed[address] = server
	}
	return s.fixed[address], nil
}

// Close gives everything back, once no trial runs.
func (s *SharedResources) Close() {
	s.isolator.Close()
	s.folders.Close()
	s.trust.close()
	for _, server := range slices.AppendSeq(s.idle, maps.Values(s.fixed)) {
		server.Close()
	}
}

// lockAddresses waits until no other trial uses a fixed address that the agents may need. Release may be called twice.
func (s *SharedResources) lockAddresses(ctx context.Context, agents []*spec.Agent) (release func(), err error) {
	var addresses []string
	for _, a := range agents {
		if a.GatewayAddress != "" {
			addresses = append(addresses, a.GatewayAddress)
		}
		if a.Service != nil && a.Command != nil && !strings.Contains(a.Service.URL, "$(PREFLIGHT_PORT)") {
			addresses = append(addresses, "a service's own port")
		}
	}
	slices.Sort(addresses) // one order, so that no two trials wait for each other
	var held []*semaphore.Weighted
	release = sync.OnceFunc(func() {
		for _, lock := range held {
			lock.Release(1)
		}
	})
	for _, address := range slices.Compact(addresses) {
		found, _ := s.locks.LoadOrStore(address, semaphore.NewWeighted(1))
		lock := found.(*semaphore.Weighted)
		if err := lock.Acquire(ctx, 1); err != nil {
			return release, err
		}
		held = append(held, lock)
	}
	return release, nil
}
