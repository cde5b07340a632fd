// Package pace tunes the garbage collector of the program that imports it. As a package of its
// own with few imports, it does so before the other packages' start-up can set a collection off.
package pace

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

func init() { paceCollector() }

// paceCollector lets the heap grow by 16 MiB between collections, or by a third if that is more.
// Go's doubling collects a small run's heap too often for a fast gateway, and a large one's too late.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const headroom, smallestHeap = 16 << 20, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(33, 100*headroom/max(live[0].Value.Uint64(), smallestHeap))))
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}
