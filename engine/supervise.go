package engine

import "github.com/preflight/preflight/engine/internal/process"

// Supervise has a watchdog end every descendant of this program, and remove its trials'
// folders, once the program has ended or been killed. It does nothing but on Linux.
//
// The watchdog and the processes that isolate agents are this same program, in which Supervise never returns, so call it before anything else.
func Supervise() { process.Supervise() }
