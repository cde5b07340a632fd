package reports

import (
	"slices"

	"github.com/preflight/preflight/engine/record"
)

func (s *Summary) addAllowedHosts(trial *record.Trial) {
	const most = 1000
	for _, host := range trial.AllowedHosts {
		if at, known := slices.BinarySearch(s.AllowedHosts, host); !known && len(s.AllowedHosts) < most {
			s.AllowedHosts = slices.Insert(s.AllowedHosts, at, host)
		}
	}
}
