package history

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/history/historytest"
)

func TestStreaksAndFlakiness(t *testing.T) {
	// Commits and variables have a letter a night. The streak is "last good..first failed".
	for _, c := range []struct{ name, nights, commits, variables, streak, flaky string }{
		{name: "passing", nights: "p p p"},
		{name: "broken", nights: "p p f f", commits: "abcd", streak: "b..c the agent changed"},
		{name: "broken again", nights: "f p f", commits: "abc", streak: "b..c the agent changed"},
		{name: "broken for good by something else", nights: "p f f", commits: "aaa", streak: "a..a the agent, the suite and the variables were the same"},
		{name: "never passed", nights: "e f f", commits: "abc", streak: "..b no run on record saw it pass"},
		{name: "gaps and errors neither begin nor end it", nights: "p - e f b - f e", commits: "abcdefgh", streak: "a..d the agent changed"},
		{name: "unfinished is no failure", nights: "p f-"},
		{name: "unfinished is no pass", nights: "f p-", commits: "ab", streak: "..a no run on record saw it pass"},
		{name: "a break and its fix", nights: "p f p", commits: "abc"},
		{name: "the same with no commit known", nights: "p f p"},
		{name: "the same on one commit", nights: "p f p", commits: "aaa", flaky: "verdict flipped in 2 of 3 runs"},
		{name: "three flips", nights: "f p f - p", commits: "abcde", flaky: "verdict flipped in 3 of 4 runs"},
		{name: "trials disagree", nights: "pp pf pp", flaky: "verdict flipped in 2 and trials disagreed in 1 of 3 runs"},
		{name: "other variables", nights: "f p f p f p", commits: "aaaaaa", variables: "xyxyxy"},
		{name: "long ago", nights: "pf p f" + strings.Repeat(" p", flakyWindow)},
	} {
		t.Run(c.name, func(t *testing.T) {
			x := Index{Runs: t.TempDir()}
			at := func(text string, i int) string { return text[min(i, len(text)):min(i+1, len(text))] }
			for i, trials := range strings.Fields(c.nights) {
				historytest.Write(t, x.Runs, historytest.Run{Night: i, Scenarios: map[string]string{"a": trials}, Commit: at(c.commits, i),
					Edit: func(m *record.Manifest) { m.VariablesDigest = at(c.variables, i) }})
			}
			s, streak, flaky := current(t, x).Tracks[0].Scenarios()[0], "", ""
			if f := s.Failing; f != nil {
				streak = fmt.Sprintf("%s..%s %s", cmp.Or(f.LastGood, &Run{}).Agent("clerk").Commit, f.First.Agent("clerk").Commit, f.Cause())
			}
			if s.Flaky != nil {
				flaky = s.Flaky.String()
			}
			if streak != c.streak || flaky != c.flaky {
				t.Errorf("streak %q, flaky %q", streak, flaky)
			}
		})
	}
}

func TestTracksKeepUnlikeRunsApart(t *testing.T) {
	x := Index{Runs: t.TempDir()}
	must(t, os.CopyFS(filepath.Join(x.Runs, "kept"), os.DirFS(night(t, x, 0, "p"))))
	for i, edit := range []func(*record.Manifest){
		func(m *record.Manifest) { m.Purpose = "exploration" },
		func(m *record.Manifest) { m.Purpose = "replay" },
		func(m *record.Manifest) { m.Shard = &record.Shard{Index: 1, Of: 2, Whole: m.Scenarios} },
		func(m *record.Manifest) { m.Suite = "travel" },
		func(m *record.Manifest) { m.Replayed = true },
		historytest.Scheduled("nightly"), historytest.Scheduled("weekly"), historytest.Scheduled("nightly"),
	} {
		historytest.Write(t, x.Runs, historytest.Run{Night: i + 1, Scenarios: map[string]string{"a": "f"}, Edit: edit})
	}
	h := current(t, x)
	var got []string
	for _, track := range h.Tracks {
		got = append(got, fmt.Sprint(track.Name(), " ", letters(track.Scenarios()[0].Marks), len(track.Trend())))
	}
	if want := "refunds · nightly ff2, refunds · weekly f1, refunds p1, travel f1, refunds · from cassettes f1"; strings.Join(got, ", ") != want || len(h.Runs) != 10 {
		t.Errorf("%d runs, in %q", len(h.Runs), got)
	}
}

func TestAFilteredRunLeavesAGapAndAWholeOneRetires(t *testing.T) {
	x := Index{Runs: t.TempDir()}
	historytest.Write(t, x.Runs, historytest.Run{Scenarios: map[string]string{"a": "p", "b": "f"}})
	historytest.Write(t, x.Runs, historytest.Run{Night: 1, Scenarios: map[string]string{"a": "p"}, Edit: func(m *record.Manifest) {
		m.SuiteScenarios, m.Scenarios[0].Category = 2, "failure"
	}})
	track := current(t, x).Tracks[0]
	if all := track.Scenarios(); len(track.Failing()) != 1 || letters(all[0].Marks) != "f_" || letters(all[1].Marks) != "pp" || track.LastSuccess() != nil || len(track.Trend()) != 1 {
		t.Errorf("after a filtered run: %+v %+v", all[0], all[1])
	}
	night(t, x, 2, "p")
	if track = current(t, x).Tracks[0]; len(track.Failing()) != 0 || !track.Scenarios()[1].Retired || track.LastSuccess() == nil {
		t.Errorf("after a whole run: %+v", track.Scenarios()[1])
	}
}

func TestCostIsKnownOnlyIfEveryTrialsIs(t *testing.T) {
	x := Index{Runs: t.TempDir()}
	historytest.Write(t, x.Runs, historytest.Run{Scenarios: map[string]string{"a": "pf", "b": "p"}, Cost: 0.5})
	folder, err := record.Open(historytest.Write(t, x.Runs, historytest.Run{Night: 1, Scenarios: map[string]string{"a": "p", "b": "-"}, Cost: 0.5}))
	must(t, err)
	writer, err := folder.Resume()
	must(t, err)
	must(t, writer.Append(&record.Trial{Scenario: "b", Index: 1, Result: record.Result{Verdict: record.Passed}}))
	must(t, writer.Close())
	track := current(t, x).Tracks[0]
	if known, unknown := track.Runs[0], track.Runs[1]; *known.Cost != 1.5 || *known.MeanCost != 0.5 || unknown.Cost != nil || unknown.MeanCost != nil {
		t.Errorf("%+v\n%+v", known, unknown)
	}
	results, err := x.Results(t.Context(), track, track.Where(func(s *Scenario) bool { return s.ID == "b" })[0])
	if must(t, err); len(results) != 2 || *results[0].MeanCost != 0.5 || results[1].MeanCost != nil {
		t.Errorf("%+v", results)
	}
}

func TestPendingApprovals(t *testing.T) {
	const (
		opened  = `{"ticket":"t","opened":{"scenario":"a","tool":"refund","args":{"n":1},"policy":"big","quorum":2,"via":"slack","expires":"2025-01-01T03:00:00Z"}}` + "\n"
		approve = `{"ticket":"t","vote":{"voter":"U1","approve":true,"at":"2025-01-01T02:01:00Z"}}` + "\n"
		spent   = `{"ticket":"t","spent":true}` + "\n"
	)
	for _, c := range []struct {
		name, trials, journal string
		later                 time.Duration
		want                  int
	}{
		{name: "open", journal: opened, want: 1},
		{name: "short of its quorum", journal: opened + approve, want: 1},
		{name: "asked afresh", journal: opened + opened, want: 1},
		{name: "asked again once spent", journal: opened + approve + spent + opened, want: 1},
		{name: "approved", journal: opened + approve + `{"ticket":"t","shown":true}` + "\n"},
		{name: "approved, but never shown so", journal: opened + approve + strings.Replace(approve, "U1", "U2", 1)},
		{name: "spent", journal: opened + approve + spent},
		{name: "rejected", journal: opened + strings.Replace(approve, "true", "false", 1)},
		{name: "expired", journal: opened + `{"ticket":"t","expired":"2025-01-01T02:00:00Z"}` + "\n"},
		{name: "ran out with no runner", journal: opened, later: time.Hour},
		{name: "the run finished", journal: opened, trials: "bb"},
	} {
		t.Run(c.name, func(t *testing.T) {
			x := Index{Runs: t.TempDir()}
			folder := night(t, x, 0, cmp.Or(c.trials, "--"))
			current(t, x)
			must(t, os.WriteFile(filepath.Join(folder, record.ApprovalsFile), []byte(c.journal), 0o666))
			must(t, x.Update(t.Context()))
			h, err := x.Load(t.Context(), historytest.Epoch.Add(c.later))
			if must(t, err); len(h.Waiting) != c.want || len(h.Damaged) > 0 {
				t.Errorf("%+v %v", h.Waiting, h.Damaged)
			}
		})
	}
}
