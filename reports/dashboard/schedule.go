package dashboard

import "time"

// A Schedule is what the daemon knows of one of the suite's schedules. A time that it does not know is zero.
type Schedule struct {
	Name    string
	Running bool
	Next    time.Time
	// LastRun is when a run last reached a verdict, and LastSuccess when one last passed.
	LastRun, LastSuccess time.Time
	// Problem says why its latest run could not start.
	Problem string
}
