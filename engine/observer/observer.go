// Package observer runs an agent whose tools are not declared yet, and notes its requests, commands and model's tools.
// Nothing that it takes for a write goes out.
package observer

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/preflight/preflight/engine"
	"github.com/preflight/preflight/engine/internal/process"
	"github.com/preflight/preflight/engine/internal/slot"
	"github.com/preflight/preflight/engine/internal/trial"
	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec/condition"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// mostCalls bounds what is kept of an agent that loops, and longestAnswer what a real read may give.
const mostCalls, longestAnswer = 1000, 1 << 20

// Options say what an observed agent may reach.
type Options struct {
	// Allow names the hosts and programs that get its reads, and the ports of the user's loopback that are open to it.
	Allow []string
	// Programs get a stand-in.
	Programs []string
	// Flags are the fields that are true in a plain success.
	Flags []string
}

// An Observation is what an agent did.
type Observation struct {
	Trial *record.Trial
	Calls []*Call
	// Offered holds the tool definitions that it sent its model, without repeats.
	Offered []any
	// Unseen says, in sentences, what it tried that no tool can stand for.
	Unseen []string
}

// A Call is a request or a command, and what the agent was told.
type Call struct {
	At      time.Time
	Request *Request // nil for a command
	Command []string
	Args    map[string]any // of a request
	Reads   bool           // a guess
	// Real says that the host or the program itself answered.
	Real        bool
	Status      int
	ContentType string // empty for JSON
	Result      any
}

type observer struct {
	options Options
	dir     string

	mu      sync.Mutex
	seen    Observation
	offered map[string]bool
}

// Isolation returns the level that this machine offers, and what stands in the way of more.
func Isolation(plan *engine.Plan) (level record.Isolation, why string, err error) {
	var isolator process.Isolator
	defer isolator.Close()
	offer, err := isolator.Offer(plan.Config().Shell)
	return offer.Level, offer.Why, err
}

// Observe runs the plan's first scenario once.
func Observe(ctx context.Context, plan *engine.Plan, options Options) (*Observation, error) {
	config, scenario, shared := plan.Config(), plan.Scenarios()[0], new(trial.SharedResources)
	defer shared.Close()
	o := &observer{options: options, dir: scenario.Agent.Dir, offered: map[string]bool{}}
	config.Observer = o
	job := trial.Job{Scenario: scenario, ScenarioID: scenario.ID, Index: 1, ID: engine.NewRunID(time.Now()), Slot: slot.NewPool(1, 0).Slot()}
	result := config.Execute(ctx, job, trial.Host{Shared: shared, Announce: func(trial.SideEffect) error { return nil }})
	if result.Trial == nil {
		return nil, context.Cause(ctx)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	seen := o.seen
	seen.Trial = result.Trial
	config.Redactor.Struct(&seen.Offered)
	return &seen, nil
}

// note keeps a call, and reports whether there was room.
func (o *observer) note(call *Call) (kept bool) {
	o.mu.Lock()
	full := len(o.seen.Calls) >= mostCalls
	if !full {
		o.seen.Calls = append(o.seen.Calls, call)
	}
	o.mu.Unlock()
	if full {
		o.noteUnseen("It made more than %d calls, and the rest were refused.", mostCalls)
	}
	return !full
}

func (o *observer) noteUnseen(format string, args ...any) {
	const most = 20
	o.mu.Lock()
	defer o.mu.Unlock()
	if sentence := fmt.Sprintf(format, args...); len(o.seen.Unseen) < most && !slices.Contains(o.seen.Unseen, sentence) {
		o.seen.Unseen = append(o.seen.Unseen, sentence)
	}
}

func (o *observer) allows(name string) bool {
	return slices.ContainsFunc(o.options.Allow, func(glob string) bool {
		matched, _ := path.Match(strings.ReplaceAll(strings.ToLower(glob), ":", "/"), strings.ReplaceAll(strings.ToLower(name), ":", "/"))
		return matched
	})
}

// SpeaksHTTP knows the ports that are usual for it. On any other, the client may wait for the server to speak first.
func (o *observer) SpeaksHTTP(authority string, port int) bool {
	return slices.Contains([]int{3000, 4000, 5000, 8000, 8080, 8081, 8443, 8888, 9200}, port) || o.allows(authority)
}

func (o *observer) ReachesLoopback(port int) bool {
	if o.allows(fmt.Sprint("localhost:", port)) || o.allows(fmt.Sprint("127.0.0.1:", port)) {
		return true
	}
	o.noteUnseen("It tried port %[1]d on this machine, where Preflight sees nothing, and was refused. "+
		"--allow localhost:%[1]d opens it to reads and writes alike, as it is in every run.", port)
	return false
}

// WatchModel notes the tools that each request offers.
func (o *observer) WatchModel(real http.RoundTripper) http.RoundTripper { return modelWatcher{o, real} }

type modelWatcher struct {
	observer *observer
	real     http.RoundTripper
}

func (m modelWatcher) RoundTrip(r *http.Request) (*http.Response, error) {
	var request struct{ Tools, Functions []any }
	if body, err := r.GetBody(); err == nil {
		data, _ := io.ReadAll(body)
		_ = jsonvalue.Unmarshal(data, &request) // it may be an upload
	}
	o := m.observer
	o.mu.Lock()
	for _, definition := range slices.Concat(request.Tools, request.Functions) {
		if text := condition.Show(definition); !o.offered[text] {
			o.offered[text], o.seen.Offered = true, append(o.seen.Offered, definition)
		}
	}
	o.mu.Unlock()
	return m.real.RoundTrip(r)
}
