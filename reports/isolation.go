package reports

import "github.com/preflight/preflight/engine/record"

var isolationCaveats = map[record.Isolation]string{
	record.PartialIsolation: "Isolation was partial: a client that ignores proxies could reach any host unseen.",
	record.NoIsolation:      "The agent was not isolated: it could change files and reach hosts unseen.",
}

// addIsolation lowers the run's isolation to the trial's, unless that started no agent.
func (s *Summary) addIsolation(trial *record.Trial) {
	for i := range trial.Parked {
		s.addIsolation(&trial.Parked[i])
	}
	if trial.Isolation == "" && len(trial.Processes) == 0 {
		return
	}
	if !s.agentRan {
		s.agentRan, s.Isolation = true, record.FullIsolation
	}
	s.Isolation = record.Weaker(s.Isolation, trial.Isolation)
}
