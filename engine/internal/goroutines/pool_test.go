package goroutines

import (
	"sync"
	"sync/atomic"
	"testing"
)

func TestNoTaskWaitsForAnotherAndCloseWaitsForAll(t *testing.T) {
	const rounds, atOnce = 20, 50
	pool := NewPool()
	var finished atomic.Int64
	for range rounds { // the later ones find idle goroutines
		var begun sync.WaitGroup
		begun.Add(atOnce)
		for range atOnce {
			pool.Go(func() {
				begun.Done()
				begun.Wait()
				finished.Add(1)
			})
		}
		begun.Wait()
	}
	pool.Close()
	if got := finished.Load(); got != rounds*atOnce {
		t.Errorf("%d tasks finished, want %d", got, rounds*atOnce)
	}
}
