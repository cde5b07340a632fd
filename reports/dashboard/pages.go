package dashboard

import (
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/preflight/preflight/reports/history"
)

const (
	shortList  = 8  // rows of a list on the first page
	shortStrip = 30 // runs
	longStrip  = 92
	longTrend  = 365
)

func head[T any](list []T, n int) []T { return list[:min(n, len(list))] }

func tail[T any](list []T, n int) []T { return list[max(0, len(list)-n):] }

type row struct {
	*history.Scenario
	Link  string
	Strip template.HTML
	// Why is "failing" or "flaky": which of the two the row explains.
	Why string
}

func (f *frame) rows(scenarios []*history.Scenario, why string) []row {
	rows := make([]row, len(scenarios))
	for i, s := range scenarios {
		rows[i] = row{s, f.Link("scenario", "id", s.ID), strip(tail(s.Marks, shortStrip), tail(f.Track.Runs, shortStrip), shortStrip), why}
		if why == "" && s.Failing != nil {
			rows[i].Why = "failing"
		}
	}
	return rows
}

type overview struct {
	*frame
	Dir       string
	Schedules []Schedule
	Waiting   []history.Approval
	Damaged   []history.Damage

	Latest, LastSuccess *history.Run
	// Newer is a run after Latest that has not finished, and Filtered the last after it that has.
	Newer, Filtered                   *history.Run
	Failing, Unjudged, Flakiest       []row
	AllFailing, AllUnjudged, AllFlaky int
	Charts                            []chart
	Runs                              []*history.Run
}

func (s *server) overview(f *frame) (any, error) {
	const most = 50
	h, t := f.History, f.Track
	f.Title = "History"
	o := overview{frame: f, Dir: s.Index.Runs, Waiting: head(h.Waiting, most), Damaged: head(h.Damaged, most)}
	if s.Schedules != nil {
		o.Schedules = s.Schedules()
	}
	if t == nil {
		return o, nil
	}
	f.Title, o.Latest, o.LastSuccess = t.Name(), t.Latest(), t.LastSuccess()
	if last := t.Runs[len(t.Runs)-1]; last.Verdict == history.Unfinished {
		o.Newer = last
	}
	for _, r := range t.Runs[slices.Index(t.Runs, o.Latest)+1:] {
		if r.Verdict != history.Unfinished {
			o.Filtered = r
		}
	}
	failing, unjudged, flakiest := t.Failing(), t.Where((*history.Scenario).Unjudged), t.Flakiest()
	o.Unjudged, o.AllUnjudged = f.rows(head(unjudged, shortList), ""), len(unjudged)
	o.Failing, o.AllFailing = f.rows(head(failing, shortList), "failing"), len(failing)
	o.Flakiest, o.AllFlaky = f.rows(head(flakiest, shortList), "flaky"), len(flakiest)
	o.Runs = slices.Clone(tail(t.Runs, shortList))
	slices.Reverse(o.Runs)
	if runs := tail(t.Trend(), longTrend); len(runs) > 0 {
		notPassed := func(r *history.Run) *float64 {
			return new(float64(r.Scenarios.Failed + r.Scenarios.Error + r.Scenarios.Blocked))
		}
		o.Charts = []chart{
			newChart("Scenarios that did not pass", runs, counts, series{"", "failed", valuesOf(runs, notPassed)}),
			newChart("Cost of a trial, mean", runs, costs, series{"", "first", valuesOf(runs, func(r *history.Run) *float64 { return r.MeanCost })}),
			newChart("Latency of a trial", runs, times,
				series{"median", "first", valuesOf(runs, func(r *history.Run) *float64 { return r.MedianMS })},
				series{"p95", "second", valuesOf(runs, func(r *history.Run) *float64 { return r.P95MS })}),
		}
	}
	return o, nil
}

func valuesOf[T any](list []T, value func(T) *float64) []*float64 {
	values := make([]*float64, len(list))
	for i, item := range list {
		values[i] = value(item)
	}
	return values
}

func (s *server) scenarios(f *frame) (any, error) {
	f.Title = "Scenarios"
	search, show := f.param("q"), f.param("show")
	var found []*history.Scenario
	why := ""
	switch t := f.Track; {
	case t == nil:
	case show == "failing":
		found = t.Failing()
	case show == "unjudged":
		found = t.Where((*history.Scenario).Unjudged)
	case show == "flaky":
		found, why = t.Flakiest(), show
	default:
		found = t.Where(func(s *history.Scenario) bool { return s.Retired == (show == "retired") })
	}
	for word := range strings.FieldsSeq(strings.ToLower(search)) {
		found = slices.DeleteFunc(found, func(s *history.Scenario) bool { return !strings.Contains(strings.ToLower(s.ID+" "+s.Category), word) })
	}
	shown, place := paged(f, found)
	return struct {
		*frame
		Search, Show string
		Rows         []row
		Pager        pager
	}{f, search, show, f.rows(shown, why), place}, nil
}

func (s *server) scenario(f *frame) (any, error) {
	f.Title = f.param("id")
	var found []*history.Scenario
	if f.Track != nil {
		found = f.Track.Where(func(s *history.Scenario) bool { return s.ID == f.Title })
	}
	if len(found) == 0 {
		return nil, notFoundError{fmt.Errorf("no run of this suite and schedule has the scenario %q", f.Title)}
	}
	scenario := found[0]
	results, err := s.Index.Results(f.request.Context(), f.Track, scenario)
	if err != nil {
		return nil, err
	}
	trend := tail(slices.DeleteFunc(slices.Clone(results), func(r history.Result) bool { return r.Mark.Gap() }), longTrend)
	var charts []chart
	if len(trend) > 0 {
		runs := make([]*history.Run, len(trend))
		for i, r := range trend {
			runs[i] = r.Run
		}
		charts = []chart{
			newChart("Cost of a trial, mean", runs, costs, series{"", "first", valuesOf(trend, func(r history.Result) *float64 { return r.MeanCost })}),
			newChart("Latency of a trial, mean", runs, times, series{"", "first", valuesOf(trend, func(r history.Result) *float64 { return r.MeanMS })}),
		}
	}
	slices.Reverse(results)
	shown, place := paged(f, results)
	return struct {
		*frame
		Scenario *history.Scenario
		Bands    []band
		Charts   []chart
		Results  []history.Result
		Pager    pager
	}{f, scenario, bands(scenario.Marks, f.Track.Runs), charts, shown, place}, nil
}

func (s *server) runs(f *frame) (any, error) {
	f.Title = "Runs"
	shown, place := paged(f, f.History.Runs)
	return struct {
		*frame
		Runs  []*history.Run
		Pager pager
	}{f, shown, place}, nil
}
