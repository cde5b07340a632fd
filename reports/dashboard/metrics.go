package dashboard

import (
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/history"
)

// metrics answers even if the history cannot be read, since the daemon's own figures still hold.
func (s *server) metrics(w http.ResponseWriter, r *http.Request) {
	g := gauges{prometheus.NewRegistry(), map[string]*prometheus.GaugeVec{}}
	h, _, err := s.load(r, metricsWait)
	g.set("history_readable", "Whether the history's index could be used.", nil, flag(err == nil))
	if err == nil {
		g.history(h, s.Schedules == nil)
	}
	if s.Schedules != nil {
		for _, schedule := range s.Schedules() {
			labels := prometheus.Labels{"schedule": schedule.Name}
			g.schedule(labels, schedule.LastRun, schedule.LastSuccess)
			g.set("schedule_next_run_timestamp_seconds", "When the schedule is next due, or 0.", labels, seconds(schedule.Next))
			g.set("schedule_running", "Whether a run of the schedule is going on.", labels, flag(schedule.Running))
			g.set("schedule_start_failed", "Whether the schedule's latest run could not start.", labels, flag(schedule.Problem != ""))
		}
	}
	promhttp.HandlerFor(g.registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// gauges are made afresh for each scrape, so that nothing is reported of a run that is gone.
type gauges struct {
	registry *prometheus.Registry
	byName   map[string]*prometheus.GaugeVec
}

func (g gauges) set(name, help string, labels prometheus.Labels, value float64) {
	if g.byName[name] == nil {
		var names []string
		for label := range labels {
			names = append(names, label)
		}
		g.byName[name] = prometheus.NewGaugeVec(prometheus.GaugeOpts{Namespace: "preflight", Name: name, Help: help}, names)
		g.registry.MustRegister(g.byName[name])
	}
	for label, text := range labels {
		labels[label] = strings.ToValidUTF8(text, "?")
	}
	g.byName[name].With(labels).Set(value)
}

func (g gauges) schedule(labels prometheus.Labels, lastRun, lastSuccess time.Time) {
	g.set("schedule_last_run_timestamp_seconds", "When a run of the schedule last reached a verdict, or 0.", labels, seconds(lastRun))
	g.set("schedule_last_success_timestamp_seconds", "When a run of the schedule last passed, or 0.", labels, seconds(lastSuccess))
}

func (g gauges) history(h *history.History, withSchedules bool) {
	g.set("pending_approvals", "Requests that wait for a person.", nil, float64(len(h.Waiting)))
	g.set("damaged_runs", "Run folders that cannot be read.", nil, float64(len(h.Damaged)))
	for _, t := range h.Tracks {
		if t.Replayed {
			continue // cassettes say nothing of the agent today
		}
		labels := prometheus.Labels{"suite": t.Suite, "schedule": t.Schedule}
		with := func(name, value string) prometheus.Labels {
			return prometheus.Labels{"suite": t.Suite, "schedule": t.Schedule, name: value}
		}
		last := t.Latest()
		if withSchedules && t.Schedule != "" {
			g.schedule(labels, finished(last), finished(t.LastSuccess()))
		}
		g.set("failing_scenarios", "Scenarios that have failed since they last passed.", labels, float64(len(t.Failing())))
		g.set("flaky_scenarios", "Scenarios that pass only sometimes.", labels, float64(len(t.Flakiest())))
		if last == nil {
			continue
		}
		g.set("last_run_timestamp_seconds", "When the latest finished run ended.", labels, seconds(last.Finished))
		g.set("last_run_passed", "Whether the latest finished run passed.", labels, flag(last.Verdict == record.Passed))
		n := last.Scenarios
		for verdict, count := range map[string]int{"passed": n.Passed, "failed": n.Failed, "error": n.Error, "blocked": n.Blocked, "skipped": n.Skipped} {
			g.set("last_run_scenarios", "Scenarios of the latest finished run, by verdict.", with("verdict", verdict), float64(count))
		}
		if last.Cost != nil {
			g.set("last_run_cost", "Model cost of the latest finished run. Absent if unknown.", labels, *last.Cost)
		}
		for percentile, ms := range map[string]*float64{"50": last.MedianMS, "95": last.P95MS} {
			if ms != nil {
				g.set("last_run_latency_seconds", "Time of a trial in the latest finished run.", with("percentile", percentile), *ms/1000)
			}
		}
	}
}

func finished(r *history.Run) time.Time {
	if r == nil {
		return time.Time{}
	}
	return r.Finished
}

func seconds(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.Unix())
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
