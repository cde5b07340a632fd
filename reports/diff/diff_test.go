package diff

import (
	"strings"
	"testing"

	"github.com/preflight/preflight/engine/record"
)

// runOf is a run of one scenario, with a passed trial for each duration.
func runOf(agent record.Agent, usage *record.Usage, durations ...float64) *Run {
	r := &Scenario{ID: "s", Verdict: record.Passed, Finished: len(durations), Passed: len(durations)}
	for _, ms := range durations {
		r.measure(&record.Trial{DurationMS: ms, Usage: usage})
	}
	p := &Run{Scenarios: []*Scenario{r}, Provenance: record.Provenance{Agents: []record.Agent{agent}}}
	p.index()
	return p
}

func detailOf(d *Diff, section, subject string) string {
	for _, s := range d.Sections {
		for _, c := range s.Changes {
			if s.Name == section && c.Subject == subject {
				return c.Detail
			}
		}
	}
	return ""
}

func TestLatencyBeyondNoise(t *testing.T) {
	for _, c := range []struct {
		old, now []float64
		want     string
	}{
		{[]float64{990, 1000, 1010}, []float64{1490, 1500, 1510}, "1s to 1.5s a trial (+50%)"},
		{[]float64{200, 1000, 1800}, []float64{700, 1500, 2300}, ""},
		{[]float64{10, 10}, []float64{50, 50}, ""},
		{[]float64{9000, 9000}, []float64{9500, 9500}, ""},
		{[]float64{2000}, []float64{3500}, ""},
		{[]float64{4000}, []float64{1000}, "4s to 1s a trial (-75%)"},
	} {
		d := Compare(runOf(record.Agent{}, nil, c.old...), runOf(record.Agent{}, nil, c.now...))
		if got := detailOf(d, "latency", "s"); got != c.want || d.Regressed {
			t.Errorf("%v to %v: %q", c.old, c.now, got)
		}
	}
}

func TestCostDriftAndFlakiness(t *testing.T) {
	costing := func(cost *float64) *Run {
		p := &Run{}
		for _, id := range []string{"a", "b", "c"} {
			r := runOf(record.Agent{}, &record.Usage{Calls: 1, Tokens: &record.Tokens{}, Cost: cost}, 1).Scenarios[0]
			r.ID, p.Scenarios = id, append(p.Scenarios, r)
		}
		p.index()
		return p
	}
	old, flaky := costing(new(0.02)), costing(nil)
	if d := Compare(old, costing(new(0.03))); detailOf(d, "cost", "all 3 shared scenarios") != "0.0200 to 0.0300 a trial (+50%)" || detailOf(d, "cost", "a") != "" {
		t.Errorf("a drift: %+v", d)
	}
	flaky.byID["a"].Failed = 1
	if d := Compare(old, flaky); len(d.Sections) != 2 || detailOf(d, "flaky", "a") != "1 of 2 trials passed; was 1 of 1" {
		t.Errorf("an unknown cost and a forgiven failure: %+v", d)
	}
}

func TestInputsAreUnchangedOnlyOnEvidence(t *testing.T) {
	at := func(commit string, dirty bool, prompt string) record.Agent {
		return record.Agent{Commit: commit, Dirty: dirty, Files: []record.File{{Path: "prompt.md", Digest: prompt}}}
	}
	using := func(model, prompt string) *record.Usage {
		return &record.Usage{ModelFingerprint: model, PromptFingerprint: prompt}
	}
	old := runOf(at("1", false, "p"), using("m", "p"), 1)
	for _, c := range []struct {
		now  *Run
		want string // of the agent, the prompt and the model
	}{
		{old, "unchanged unchanged unchanged"},
		{runOf(record.Agent{}, nil, 1), "unknown unknown unknown"},
		{runOf(at("1", true, "q"), nil, 1), "changed changed unknown"},
		{runOf(at("1", false, "p"), nil, 1), "unchanged unchanged unknown"},
		{runOf(at("1", true, "p"), nil, 1), "unknown unknown unknown"},
		{runOf(at("2", false, "p"), nil, 1), "changed unknown unknown"},
		{runOf(at("2", false, "p"), using("m", "q"), 1), "changed changed unchanged"},
		{runOf(at("1", false, "p"), using("n", "p"), 1), "unchanged unchanged changed"},
	} {
		var got []string
		for _, input := range []string{"agent", "prompt", "model"} {
			word, _, _ := strings.Cut(detailOf(Compare(old, c.now), "inputs", input), ":")
			got = append(got, word)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("got %v, want %s", got, c.want)
		}
	}
}

func TestAChangedDecisionGivesOnlyWhatDiffers(t *testing.T) {
	for _, c := range [][3]string{
		{"completed: book; pay", "completed: book; pay; pay", "still completed; +1 pay"},
		{"completed: book", "stopped", "was completed, now stopped; -1 book"},
		{"stopped", "asked|stopped", "was [stopped], now [asked] or [stopped]"},
	} {
		if got := decisionChange(strings.Split(c[0], "|"), strings.Split(c[1], "|")); got != c[2] {
			t.Errorf("got %q, want %q", got, c[2])
		}
	}
}

func TestVariablesAreNamedWithNoSensitiveValue(t *testing.T) {
	type vars = map[string]any
	const secret = "[redacted:var.key]"
	for want, c := range map[string][2]vars{
		"a (gone), b (new), limit (1 to 2)":                {{"a": "x", "limit": 1.0, "same": true}, {"b": "x", "limit": 2.0, "same": true}},
		"text":                                             {{"text": ""}, {"text": strings.Repeat("x", longestValue)}},
		"a sensitive value (key)":                          {{"key": "not yet marked"}, {"key": secret}},
		"a sensitive value (key or url)":                   {{"key": secret, "url": "x/" + secret}, {"key": secret, "url": "x/" + secret}},
		"n (1 to 2); perhaps also a sensitive value (key)": {{"key": secret, "n": 1.0}, {"key": secret, "n": 2.0}},
	} {
		if got := changedVariables(c[0], c[1]); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestChangedCodeIsNamedOnlyIfBothRunsListIt(t *testing.T) {
	edited := record.Agent{Name: "a", Commit: "1", Dirty: true, CodeDigest: "x", CodeFiles: []record.File{{Path: "a.py", Digest: "1"}}}
	for digest, want := range map[string]string{
		digestOfNoFiles: "changed: a has other code in a.py", "of too many": "changed: a has other code", "": "unknown: a had uncommitted changes",
	} {
		d := Compare(runOf(record.Agent{Name: "a", Commit: "1", CodeDigest: digest}, nil, 1), runOf(edited, nil, 1))
		if got := detailOf(d, "inputs", "agent"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
