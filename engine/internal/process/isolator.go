package process

import (
	"fmt"
	"sync"

	"github.com/preflight/preflight/engine/internal/process/isolation"
	"github.com/preflight/preflight/engine/record"
)

// limitVariable lowers the isolation that a machine offers.
const limitVariable = "PREFLIGHT_ISOLATION"

// An Offer is the most isolation that agents can have here.
type Offer struct {
	Level record.Isolation
	// Why says what stands in the way of more, and how to get it.
	Why string
	// Chosen says that the user asked for no more.
	Chosen bool
}

// An Isolator makes sandboxes, and keeps their keepers for later trials. The zero value is ready.
type Isolator struct {
	tried   sync.Once
	refusal error // of the first keeper

	mu   sync.Mutex
	idle []*isolation.Keeper
}

// Offer finds out by trying, as some systems grant a namespace and then refuse all use of it.
func (i *Isolator) Offer(shell map[string]string) (Offer, error) {
	limit := record.Isolation(shell[limitVariable])
	offer := Offer{Level: record.PartialIsolation, Why: fmt.Sprintf("%s is %s; unset it for more", limitVariable, limit), Chosen: true}
	switch limit {
	case record.NoIsolation:
		offer.Level = limit
		return offer, nil
	case record.PartialIsolation:
	case record.FullIsolation, "":
		i.tried.Do(func() {
			var keeper *isolation.Keeper
			if keeper, i.refusal = isolation.StartKeeper(tempPrefix()); i.refusal == nil {
				i.keep(keeper)
			}
		})
		if i.refusal == nil {
			return Offer{Level: record.FullIsolation}, nil
		}
		offer.Chosen, offer.Why = false, i.refusal.Error()+". Full isolation needs Linux 6.6 with user namespaces: on Ubuntu, run "+
			"sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0; give Docker --security-opt for each of seccomp=unconfined, apparmor=unconfined and systempaths=unconfined"
	default:
		return Offer{}, fmt.Errorf("%s is %q; set it to partial or none, or unset it", limitVariable, limit)
	}
	if err := isolation.CheckLandlock(); err != nil {
		if offer.Level = record.NoIsolation; offer.Chosen {
			offer.Chosen, offer.Why = false, err.Error()
		}
	}
	return offer, nil
}

func (i *Isolator) openView(view isolation.View) (*isolation.Keeper, []isolation.Layer, error) {
	// An idle keeper may have been killed, or have lost its folder to a cleaner, so its failure is not final.
	if keeper := i.takeIdle(); keeper != nil {
		if layers, err := keeper.Open(view); err == nil {
			return keeper, layers, nil
		}
		keeper.Close()
	}
	keeper, err := isolation.StartKeeper(tempPrefix())
	if err != nil {
		return nil, nil, err
	}
	layers, err := keeper.Open(view)
	if err != nil {
		keeper.Close()
		return nil, nil, err
	}
	return keeper, layers, nil
}

func (i *Isolator) takeIdle() (keeper *isolation.Keeper) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if last := len(i.idle) - 1; last >= 0 {
		keeper, i.idle = i.idle[last], i.idle[:last]
	}
	return keeper
}

func (i *Isolator) keep(keeper *isolation.Keeper) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.idle = append(i.idle, keeper)
}

// Close ends the keepers, once no trial runs.
func (i *Isolator) Close() {
	var closing sync.WaitGroup
	for keeper := i.takeIdle(); keeper != nil; keeper = i.takeIdle() {
		closing.Go(keeper.Close)
	}
	closing.Wait()
}
