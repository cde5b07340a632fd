package attest

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports/signoff"
)

const maxEnvelope = 16 << 20

// Requirements are what a verifier asks of a run, beyond being as it was signed.
type Requirements struct {
	// Commit, or its beginning, is where every agent must have been, with no uncommitted change.
	Commit          string
	Passed, SignOff bool
	// AllowOverride lets an approved override stand in for a pass, but never for completeness.
	AllowOverride bool
	// AllowSkipped lets a run with skipped scenarios count as passed.
	AllowSkipped bool
}

// Verify returns what the key signed of the run in dir. Its error has a line for everything that is wrong.
func Verify(ctx context.Context, dir string, key ed25519.PublicKey, reportFiles []string, want Requirements) (*Predicate, error) {
	signed, err := open(ctx, filepath.Join(dir, record.AttestationFile), key)
	if err != nil {
		return nil, err
	}
	found, _, err := subjectsOf(&record.Folder{Dir: dir}, reportFiles)
	if err != nil {
		return nil, err
	}
	problems := differences(signed.Subject, found)
	if len(problems) == 0 { // so the gate in the folder is the one that was signed
		problems = checkVotes(dir, &signed.Predicate)
	}
	if problems = append(problems, want.unmet(&signed.Predicate)...); len(problems) > 0 {
		return nil, errors.New(strings.Join(problems, "\n"))
	}
	return &signed.Predicate, nil
}

// checkVotes counts the sign-off afresh, and so does not rely on the signer to have done that.
func checkVotes(dir string, p *Predicate) (problems []string) {
	if p.SignOff == nil {
		return nil
	}
	folder, err := record.Open(dir)
	if err == nil {
		err = signoff.Run{Digest: p.Digest, Verdict: p.Verdict, Gate: folder.Manifest.Gate}.Check(p.SignOff)
	}
	if err != nil {
		return []string{fmt.Sprintf("the sign-off does not count: %v", err)}
	}
	return nil
}

func open(ctx context.Context, path string, key ed25519.PublicKey) (*statement, error) {
	data, err := readText(path, maxEnvelope)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("it is not signed: it has no %s; sign it with preflight sign", record.AttestationFile)
	} else if err != nil {
		return nil, err
	}
	var envelope dsse.Envelope
	if err := json.Unmarshal(data, &envelope); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", record.AttestationFile, err)
	}
	checker, err := dsse.NewEnvelopeVerifier(verifier(key))
	if err != nil {
		return nil, err
	}
	_, payload, err := checker.VerifyAndDecode(ctx, &envelope)
	id, _ := verifier(key).KeyID()
	switch {
	case len(envelope.Signatures) == 0:
		return nil, fmt.Errorf("it is not signed: %s holds no signature", record.AttestationFile)
	case err != nil && !slices.ContainsFunc(envelope.Signatures, func(s dsse.Signature) bool { return s.KeyID == id }):
		return nil, fmt.Errorf("another key signed it: %s names %.60q, and this key is %q", record.AttestationFile, envelope.Signatures[0].KeyID, id)
	case err != nil:
		return nil, fmt.Errorf("%s changed after it was signed: its signature does not match", record.AttestationFile)
	}
	var s statement
	if json.Unmarshal(payload, &s) != nil || envelope.PayloadType != payloadType || s.Type != statementType || s.PredicateType != predicateType || len(s.Subject) == 0 {
		return nil, fmt.Errorf("this key signed %s, but not as a statement of the type %s", record.AttestationFile, predicateType)
	}
	return &s, nil
}

func differences(signed, found []subject) (problems []string) {
	now := map[string]string{}
	for _, s := range found {
		now[s.Name] = s.Digest["sha256"]
	}
	for _, s := range signed {
		if sum, ok := now[s.Name]; !ok {
			problems = append(problems, fmt.Sprintf("%q is missing", s.Name))
		} else if sum != s.Digest["sha256"] {
			problems = append(problems, fmt.Sprintf("%q changed after it was signed", s.Name))
		}
		delete(now, s.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(now)) {
		problems = append(problems, fmt.Sprintf("%q was added after the run was signed", name))
	}
	return problems
}

func (want Requirements) unmet(p *Predicate) (problems []string) {
	say := func(when bool, format string, args ...any) {
		if when {
			problems = append(problems, fmt.Sprintf(format, args...))
		}
	}
	if want.Commit != "" {
		say(len(p.Agents) == 0, "the run names no agent, and so no commit")
		for _, a := range p.Agents {
			say(a.AlreadyRunning, "agent %q is a service that was already running, so its commit is unknown; give it the command that starts it", a.Name)
			say(a.Commit == "" && !a.AlreadyRunning, "agent %q was not in a git checkout, so its commit is unknown", a.Name)
			say(a.Commit != "" && !strings.HasPrefix(a.Commit, strings.ToLower(want.Commit)), "agent %q was at commit %q, not %q", a.Name, a.Commit, want.Commit)
			for _, path := range a.Outside {
				say(true, "agent %q ran %q, which the commit does not hold; commit it, or have the agent's build make it", a.Name, path)
			}
			say(a.Dirty && len(a.Outside) == 0, "agent %q had uncommitted changes or untracked files; commit or move what git status lists, and run the suite again", a.Name)
		}
	}
	approved := p.SignOff != nil && p.SignOff.Decision == string(record.Approved)
	overridden := approved && p.SignOff.Override
	if want.Passed {
		say(p.Verdict != record.Passed && !overridden, "the verdict is %s, not passed", p.Verdict)
		say(p.hasSkipped() && !want.AllowSkipped, "the run has skipped scenarios, which pass only with --allow-skipped")
		say(!want.SignOff && p.SignOff != nil && p.SignOff.Decision == string(record.Rejected), "its reviewers rejected the run")
	}
	say(!p.Complete && (want.Passed || want.SignOff && overridden),
		"the run is not complete: it was filtered, interrupted, a shard, one file of several, or given fewer trials than the suite asks for")
	if want.SignOff && p.SignOff == nil {
		say(true, "the run had no sign-off for this evidence when it was signed; run preflight review, then sign it again")
	} else if want.SignOff {
		say(!approved, "the sign-off is %q, not approved", p.SignOff.Decision)
	}
	reliedOn := want.SignOff || want.Passed && p.Verdict != record.Passed
	say(overridden && reliedOn && !want.AllowOverride, "the verdict is %s and the sign-off is an override, which counts only with --allow-override", p.Verdict)
	return problems
}

// hasSkipped also reads the caveats, since older statements have no Skipped field.
func (p *Predicate) hasSkipped() bool {
	return p.Skipped > 0 || slices.ContainsFunc(p.Caveats, func(caveat string) bool { return strings.HasSuffix(caveat, " skipped.") })
}
