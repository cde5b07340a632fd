package reports

import (
	"fmt"
	"path/filepath"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/signoff"
)

func (s *Summary) bindSignOff(folder *record.Folder) (err error) {
	if _, s.Digest, err = folder.Evidence(); err != nil {
		return err
	}
	s.SignOff, err = folder.SignOff()
	if s.SignOff != nil && s.SignOff.Digest != s.Digest {
		s.SignOff, s.staleSignOff = nil, true
	}
	return err
}

// checkSignOff keeps a sign-off that its votes do not bear out from every report. It needs the final verdict.
func (s *Summary) checkSignOff(gate *record.Gate) {
	run := signoff.Run{Digest: s.Digest, Verdict: s.Verdict, Gate: gate}
	if s.signOffErr = run.Check(s.SignOff); s.signOffErr != nil {
		s.SignOff = nil
		s.Caveats = append(s.Caveats, fmt.Sprintf("The sign-off in this folder does not count: %v.", s.signOffErr))
	}
}

// SignOffError is not nil if the folder has a sign-off for this evidence that its votes do not bear out.
func (s *Summary) SignOffError(folder *record.Folder) error {
	if s.signOffErr == nil {
		return nil
	}
	return fmt.Errorf("%s does not count: %w; restore it, or remove it and review the run again", filepath.Join(folder.Dir, record.SignOffFile), s.signOffErr)
}
