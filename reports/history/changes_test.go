package history

import (
	"database/sql"
	"testing"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/history/historytest"
)

// passThenFail writes a run that passes and one that fails, each with those agents.
func passThenFail(t *testing.T, old, now []record.Agent, editOld func(*record.Manifest)) Index {
	t.Helper()
	x := Index{Runs: t.TempDir()}
	historytest.Write(t, x.Runs, historytest.Run{Scenarios: map[string]string{"a": "p"}, Edit: func(m *record.Manifest) {
		m.Provenance.Agents = old
		if editOld != nil {
			editOld(m)
		}
	}})
	historytest.Write(t, x.Runs, historytest.Run{Night: 1, Scenarios: map[string]string{"a": "f"}, Edit: func(m *record.Manifest) { m.Provenance.Agents = now }})
	return x
}

func TestTheAgentIsTheSameOnlyOnEvidence(t *testing.T) {
	const (
		same    = "the agent, the suite and the variables were the same"
		changed = "the agent changed"
		unknown = "the agent's version is unknown, so it may have changed; the suite and the variables did not"
	)
	type agents = []record.Agent
	for name, c := range map[string]struct {
		old, now agents
		editOld  func(*record.Manifest)
		want     string
	}{
		"edited outside git":     {old: agents{{CodeDigest: "1"}}, now: agents{{CodeDigest: "2"}}, want: changed},
		"no edit seen":           {old: agents{{CodeDigest: "1"}}, now: agents{{CodeDigest: "1"}}, want: unknown},
		"no digest in format 1":  {old: agents{{}}, now: agents{{CodeDigest: "1"}}, want: unknown},
		"another program":        {old: agents{{ProgramDigest: "1"}}, now: agents{{ProgramDigest: "2"}}, want: changed},
		"another command":        {old: agents{{Commit: "a", Command: []string{"x"}}}, now: agents{{Commit: "a", Command: []string{"y"}}}, want: changed},
		"dirty before":           {old: agents{{Commit: "a", Dirty: true}}, now: agents{{Commit: "a"}}, want: unknown},
		"put into git":           {old: agents{{CodeDigest: "1"}}, now: agents{{Commit: "a", CodeDigest: "2"}}, want: unknown},
		"a new agent":            {old: agents{{Commit: "a"}}, now: agents{{Commit: "a"}, {Name: "b"}}, want: changed},
		"one left out by filter": {agents{{Commit: "a"}}, agents{{Commit: "a"}, {Name: "b"}}, func(m *record.Manifest) { m.SuiteScenarios = 2 }, same},
		"other variables":        {agents{{}}, agents{{}}, func(m *record.Manifest) { m.VariablesDigest = "w" }, "the variables changed; the agent's version is unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := current(t, passThenFail(t, c.old, c.now, c.editOld)).Tracks[0].Failing()[0].Failing.Cause(); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAnIndexOfVersionOneGainsTheDigests(t *testing.T) {
	x := passThenFail(t, []record.Agent{{CodeDigest: "1"}}, []record.Agent{{CodeDigest: "2"}}, nil)
	current(t, x)
	must(t, x.open(t.Context(), func(db *sql.DB) error {
		_, err := db.Exec(`UPDATE runs SET run = json_remove(run, '$.agents[0].code_digest', '$.agents[0].command_digest'); PRAGMA user_version = 1`)
		return err
	}))
	h, err := x.Load(t.Context(), historytest.Epoch)
	if must(t, err); len(h.Runs) != 2 || !h.Tracks[0].Failing()[0].Failing.Changes().AgentUnknown {
		t.Errorf("before the folders are read again: %+v", h.Runs)
	}
	if got := current(t, x).Tracks[0].Failing()[0].Failing.Cause(); got != "the agent changed" {
		t.Errorf("after: %q", got)
	}
}
