package reports

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/spec"
)

// A sensitiveGate is gate.json: the verdicts of the conditions that cannot be judged from the folder, which lacks their values.
type sensitiveGate struct {
	// TrialsDigest is that of the trials which were judged. The verdicts hold for no others.
	TrialsDigest string        `json:"trials_digest"`
	Requirements []Requirement `json:"requirements"`
}

// HasSensitiveGate reports whether the run needs [JudgeSensitiveGate].
func HasSensitiveGate(m *record.Manifest) bool {
	return m.Shard == nil && m.Gate != nil && slices.ContainsFunc(m.Gate.Asserts, func(a record.GateAssert) bool { return a.Sensitive })
}

var figureName = regexp.MustCompile(`^(decisions|reliability)\.\w+$`)

// JudgeSensitiveGate judges the gate's conditions on the true values of the run's suite, and keeps only the verdicts.
func JudgeSensitiveGate(folder *record.Folder, suite *spec.Suite) error {
	if !HasSensitiveGate(&folder.Manifest) {
		return nil
	}
	s, err := Summarize(folder)
	if err != nil {
		return err
	}
	var kept sensitiveGate
	if kept.TrialsDigest, err = record.Digest(filepath.Join(folder.Dir, record.TrialsFile)); err != nil {
		return err
	}
	for i, recorded := range folder.Manifest.Gate.Asserts {
		if !recorded.Sensitive {
			continue
		}
		assert := recorded
		assert.Condition = suite.Gate.Asserts[i].Condition.Text
		r := s.requireCondition(assert, s.gateEnv(suite.Vars))
		// Any other part of the condition may give a value away.
		r.Condition, r.Values = recorded.Condition, slices.DeleteFunc(r.Values, func(v record.Value) bool { return !figureName.MatchString(v.Expr) })
		kept.Requirements = append(kept.Requirements, r)
	}
	return folder.WriteJSON(record.GateFile, kept)
}

// readSensitiveGate returns no verdicts unless they are for the trials that the folder holds now.
func readSensitiveGate(folder *record.Folder) (kept sensitiveGate, err error) {
	if err := folder.ReadJSON(record.GateFile, &kept); errors.Is(err, fs.ErrNotExist) {
		return kept, nil
	} else if err != nil {
		return kept, fmt.Errorf("%s is damaged: %w; remove it, and judge the gate again with --resume", filepath.Join(folder.Dir, record.GateFile), err)
	}
	digest, err := record.Digest(filepath.Join(folder.Dir, record.TrialsFile))
	if digest != kept.TrialsDigest {
		kept.Requirements = nil
	}
	return kept, err
}

func (g sensitiveGate) requirement(assert record.GateAssert) Requirement {
	name := "assert." + assert.Name
	if i := slices.IndexFunc(g.Requirements, func(r Requirement) bool { return r.Name == name }); i >= 0 {
		return g.Requirements[i]
	}
	return Requirement{
		Name: name, Verdict: record.Error, Condition: assert.Condition, Source: assert.Source,
		Message: "it reads a sensitive value, and the run ended before it was judged; finish the run with --resume",
	}
}
