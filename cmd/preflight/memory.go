package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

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
