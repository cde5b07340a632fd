package spec

import (
	"cmp"
	"maps"
)

// override applies the options that replace what a suite says. It is the last change that a suite sees.
func (s *Suite) override(options Options) {
	for _, policy := range s.Policies {
		policy.Timeout = cmp.Or(options.ApprovalTimeout, policy.Timeout)
	}
	if options.SecretValue != nil {
		for _, secret := range s.Secrets {
			secret.Value = options.SecretValue(secret.Name, secret.Value)
		}
	}
}

// WithApprovals returns a copy of the scenario that also has these scripts, by policy. Its own scripts win.
func (s Scenario) WithApprovals(scripts map[string]ApprovalScript) *Scenario {
	own := s.Approvals
	s.Approvals = maps.Collect(maps.All(scripts))
	maps.Copy(s.Approvals, own)
	return &s
}
