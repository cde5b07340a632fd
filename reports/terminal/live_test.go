package terminal_test

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/preflight/preflight/reports/terminal"
)

// A screen holds what a terminal would show: it obeys "up N lines and erase".
type screen struct {
	mu    sync.Mutex
	lines []string
}

var erase = regexp.MustCompile("^\r\x1b\\[(\\d+)A\x1b\\[J")

func (s *screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := string(data)
	if match := erase.FindStringSubmatch(text); match != nil {
		up, _ := strconv.Atoi(match[1])
		s.lines, text = s.lines[:len(s.lines)-up], text[len(match[0]):]
	}
	for line := range strings.Lines(text) {
		s.lines = append(s.lines, line)
	}
	return len(data), nil
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.lines, "")
}

func TestLiveProgress(t *testing.T) {
	r := mixedRun()
	summary := r.summary(t)
	synctest.Test(t, func(t *testing.T) {
		var s screen
		var film strings.Builder
		shoot := func(caption string) {
			time.Sleep(time.Second + time.Millisecond)
			film.WriteString("=== " + caption + "\n" + s.String())
		}
		p := terminal.New(&s, terminal.Options{Live: true, Width: 60})
		p.Begin(&r.Manifest, 1)
		for _, trial := range r.trials[1:] {
			p.Started(trial.Scenario, trial.Index)
		}
		p.Waiting("no_nights", 1, "long_stay")
		shoot("running")

		resume := p.Pause()
		p.Finished(r.trials[1])
		p.Finished(r.trials[2])
		p.Note("warning: held back")
		_, _ = s.Write([]byte("Approve? y\n"))
		shoot("paused for a prompt")

		resume()
		resume()
		shoot("resumed")
		golden(t, "live", film.String())

		p.Pause()
		p.End(summary, "runs/r1")
		time.Sleep(time.Second)
		if got := s.String(); strings.Contains(got, "░") || !strings.HasSuffix(got, "(10 trials, 3.0s)\n") {
			t.Errorf("the verdict should be last, and the progress gone:\n%s", got)
		}
	})
}

func TestConcurrentUse(t *testing.T) {
	r := largeRun(1, 100)
	var s screen
	p := terminal.New(&s, terminal.Options{Live: true})
	p.Begin(&r.Manifest, 0)
	var trials sync.WaitGroup
	for _, trial := range r.trials {
		trials.Go(func() {
			p.Started(trial.Scenario, trial.Index)
			p.Waiting(trial.Scenario, trial.Index, "long_stay")
			defer p.Pause()()
			p.Note("a note")
			p.Finished(trial)
		})
	}
	trials.Wait()
	p.End(r.summary(t), "runs/r1")
	if n := strings.Count(s.String(), "a note\n"); n != 100 {
		t.Errorf("%d of 100 notes are on the screen:\n%s", n, &s)
	}
}
