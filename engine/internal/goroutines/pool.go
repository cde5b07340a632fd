// Package goroutines runs one task after another on the same goroutines.
// Growing a new stack for each trial took a tenth of Preflight's CPU time in BenchmarkScenarios.
package goroutines

import "sync"

// A Pool has as many goroutines as it has needed at once.
type Pool struct {
	tasks   chan func()
	running sync.WaitGroup
}

// NewPool returns a pool that must be closed.
func NewPool() *Pool { return &Pool{tasks: make(chan func())} }

// Go starts the task at once, on an idle goroutine or else a new one.
func (p *Pool) Go(task func()) {
	select {
	case p.tasks <- task:
	default:
		p.running.Go(func() {
			for ; task != nil; task = <-p.tasks {
				task()
			}
		})
	}
}

// Close waits for every task.
func (p *Pool) Close() {
	close(p.tasks)
	p.running.Wait()
}
