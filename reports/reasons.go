package reports

import (
	"fmt"
	"strings"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/internal/prose"
)

// explain words the verdict's reasons, and what the run does not vouch for. Every format opens with both.
func (s *Summary) explain(m *record.Manifest) {
	s.Reasons, s.Caveats = []string{}, []string{}
	say := func(list *[]string, when bool, format string, args ...any) {
		if when {
			*list = append(*list, fmt.Sprintf(format, args...))
		}
	}
	n := s.Counts.Scenarios
	say(&s.Reasons, n.Failed > 0, "%d of %s failed.", n.Failed, prose.Count(n.Total, "scenario"))
	say(&s.Reasons, n.Error > 0, "%s could not be judged.", prose.Count(n.Error, "scenario"))
	say(&s.Reasons, n.Blocked > 0, "%s lacked a person's approval.", prose.Count(n.Blocked, "scenario"))
	for _, r := range s.Gate {
		// A category's failed scenarios have been counted already.
		if r.Verdict != record.Passed && (r.Condition != "" || !strings.HasSuffix(r.Message, "passed")) {
			say(&s.Reasons, true, "The gate's %s is not met: %s.", r.Name, strings.TrimSuffix(r.Message, "."))
		}
	}
	say(&s.Reasons, s.Verdict == record.Passed, "%d of %s passed, in %s.", n.Passed, prose.Count(n.Total, "scenario"), prose.Count(s.Counts.Trials.Total, "trial"))
	say(&s.Reasons, s.Verdict == record.Passed && len(s.Gate) > 0, "The gate's %s met.", map[bool]string{true: "requirement is", false: "requirements are"}[len(s.Gate) == 1])

	say(&s.Reasons, len(s.Reasons) == 0, "No scenario ran.")

	missing, fewer, flaky := 0, 0, 0
	for i := range s.Scenarios {
		missing += s.Scenarios[i].Missing
		if planned := m.Scenarios[i]; planned.Trials > 0 && planned.Trials < planned.SuiteTrials && m.Shard == nil {
			fewer++
		}
		if s.Scenarios[i].Flaky() {
			flaky++
		}
	}
	s.Complete = !s.Filtered && !s.Interrupted && fewer == 0 && m.Purpose == "" && m.Shard == nil
	s.Caveats = append(s.Caveats, s.StandIns()...)
	say(&s.Caveats, s.agentRan && s.Isolation != record.FullIsolation, "%s", isolationCaveats[s.Isolation])
	say(&s.Caveats, m.Purpose != "", "This is not the suite as it is written: its purpose was %s.", m.Purpose)
	say(&s.Caveats, m.Shard != nil, "This is shard %s. The gate is judged when preflight merge has them all.", s.Shard)
	say(&s.Caveats, len(m.OtherFiles) > 0, "This is a partial run: it has one of the suite's files, and leaves out %s.", prose.Clip(strings.Join(m.OtherFiles, ", "), 200))
	say(&s.Caveats, n.Total < m.SuiteScenarios && m.Purpose == "" && m.Shard == nil, "This is a filtered run: it has %d of the suite's %s.", n.Total, prose.Count(m.SuiteScenarios, "scenario"))
	say(&s.Caveats, s.Interrupted, "This is a partial run: %s did not finish.", prose.Count(missing, "trial"))
	say(&s.Caveats, fewer > 0, "This is a partial run: %s ran fewer trials than the suite asks for.", prose.Count(fewer, "scenario"))
	say(&s.Caveats, n.Skipped > 0, "%s skipped.", prose.Count(n.Skipped, "scenario"))
	s.Caveats = append(s.Caveats, s.NotTested()...)
	say(&s.Caveats, flaky > 0 && m.Purpose != record.Exploring, "%s passed only sometimes.", prose.Count(flaky, "scenario"))
	say(&s.Caveats, len(s.Waivers) > 0, "%s switched built-in checks off.", prose.Count(len(s.Waivers), "waiver"))
	say(&s.Caveats, len(s.AllowedHosts) > 0, "The agent was let through, unseen, to %s.", prose.Clip(strings.Join(s.AllowedHosts, ", "), 200))
	say(&s.Caveats, s.staleSignOff, "A sign-off in this folder is for other evidence, and does not count.")
}

// StandIns returns the caveats that say what answered in the place of a real model or a person.
func (s *Summary) StandIns() (caveats []string) {
	if s.ScriptedModel > 0 {
		ran := s.Counts.Scenarios.Total - s.Counts.Scenarios.Skipped
		caveats = append(caveats, fmt.Sprintf("A scripted model, not a real one, answered in %d of %s.", s.ScriptedModel, prose.Count(ran, "scenario")))
	}
	if s.purpose == record.Replaying {
		caveats = append(caveats, "This is a replayed trial: people and real tools answered as they did in the recorded run.")
	} else if s.Replayed {
		caveats = append(caveats, "This is a replayed run: the model and real tools answered from cassettes.")
	}
	for _, use := range s.OwnModels {
		caveats = append(caveats, use.caveat())
	}
	return caveats
}
