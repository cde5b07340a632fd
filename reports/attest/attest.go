// Package attest signs a run's folder with an in-toto statement in a DSSE envelope, and verifies it.
package attest

import (
	"context"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
)

const (
	payloadType   = "application/vnd.in-toto+json"
	statementType = "https://in-toto.io/Statement/v1"
	predicateType = "https://github.com/preflight/preflight/run/v1"
)

type statement struct {
	Type          string    `json:"_type"`
	Subject       []subject `json:"subject"`
	PredicateType string    `json:"predicateType"`
	Predicate     Predicate `json:"predicate"`
}

type subject struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
}

// A Predicate is what a signature says of a run.
type Predicate struct {
	RunID    string         `json:"run_id"`
	Suite    string         `json:"suite"`
	Started  time.Time      `json:"started"`
	Verdict  record.Verdict `json:"verdict"`
	Complete bool           `json:"complete"`
	Replayed bool           `json:"replayed"`
	// These count scenarios: those that were skipped, and those in which a script answered for the model.
	Skipped       int            `json:"skipped,omitempty"`
	ScriptedModel int            `json:"scripted_model,omitempty"`
	Caveats       []string       `json:"caveats"`
	Digest        string         `json:"digest"` // of the evidence
	SuiteDigest   string         `json:"suite_digest"`
	Version       string         `json:"version"` // of the Preflight that made the run
	Agents        []record.Agent `json:"agents"`
	// SignOff is absent unless it was given for this evidence.
	SignOff *record.SignOff `json:"sign_off,omitempty"`
}

// Sign writes the envelope. It first calls rebuild, which must write the named reports afresh,
// so that it never vouches for a report that the evidence does not give.
func Sign(ctx context.Context, folder *record.Folder, key ed25519.PrivateKey, reportFiles []string, rebuild func(*record.Folder) (*reports.Summary, error)) (*Predicate, error) {
	lock, err := folder.Lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	s, err := rebuild(folder)
	if err != nil {
		return nil, err
	}
	if err := s.SignOffError(folder); err != nil {
		return nil, err
	}
	subjects, digest, err := subjectsOf(folder, reportFiles)
	if err != nil {
		return nil, err
	} else if digest != s.Digest {
		return nil, fmt.Errorf("the evidence in %s changed while it was being signed; sign it again", folder.Dir)
	}
	p := Predicate{
		RunID: s.RunID, Suite: s.Suite, Started: s.Started, Verdict: s.Verdict, Complete: s.Complete, Replayed: s.Replayed, Caveats: s.Caveats,
		Digest: s.Digest, SuiteDigest: s.SuiteDigest, Version: s.Provenance.Version, Agents: s.Provenance.Agents, SignOff: s.SignOff,
		Skipped: s.Counts.Scenarios.Skipped, ScriptedModel: s.ScriptedModel,
	}
	payload, err := json.Marshal(statement{statementType, subjects, predicateType, p})
	if err != nil {
		return nil, err
	}
	sealer, err := dsse.NewEnvelopeSigner(signer(key))
	if err != nil {
		return nil, err
	}
	envelope, err := sealer.SignPayload(ctx, payloadType, payload)
	if err != nil {
		return nil, err
	}
	return &p, folder.WriteJSON(record.AttestationFile, envelope)
}

// subjectsOf lists the evidence, the sign-off and the reports that the folder holds now, with the evidence's digest.
func subjectsOf(folder *record.Folder, reportFiles []string) (subjects []subject, digest string, err error) {
	files, digest, err := folder.Evidence()
	if err != nil {
		return nil, "", err
	}
	for _, name := range append([]string{record.SignOffFile}, reportFiles...) {
		if sum, err := record.Digest(filepath.Join(folder.Dir, name)); err == nil {
			files = append(files, record.File{Path: name, Digest: sum})
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, "", err
		}
	}
	for _, f := range files {
		subjects = append(subjects, subject{f.Path, map[string]string{"sha256": strings.TrimPrefix(f.Digest, "sha256:")}})
	}
	return subjects, digest, nil
}
