package html

import (
	"encoding/json"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/reports/internal/story"
	"github.com/preflight/preflight/spec/jsonvalue"
)

// Passing trials are a sample: they get little room, shared between the scenarios.
const (
	passingBudget = 2_000_000 // bytes
	passingTrials = 500
	lineOverhead  = 32 // bytes of the matrix that point at a line
)

// A trial's claim to a place on the page, strongest first.
const (
	example = iota
	firstFailure
	laterFailure
	firstPass
	laterPass
	claims
)

type kept struct {
	row   *row
	index int
	line  string
}

// A trialStore holds the trials with the strongest claims that fit its budget.
type trialStore struct {
	budget  int
	byClaim [claims][]kept
	sizes   [claims]int
	full    [claims]bool
}

func (s *trialStore) used(from int) (bytes int) {
	for _, size := range s.sizes[from:] {
		bytes += size
	}
	return bytes
}

func (s *trialStore) put(claim int, k kept) {
	s.byClaim[claim] = append(s.byClaim[claim], k)
	s.sizes[claim] += len(k.line) + lineOverhead
	for weakest := claims - 1; weakest >= 0 && (s.used(0) > s.budget || s.used(firstPass) > passingBudget); {
		list := s.byClaim[weakest]
		s.full[weakest] = true
		if len(list) == 0 {
			weakest--
			continue
		}
		s.sizes[weakest] -= len(list[len(list)-1].line) + lineOverhead
		s.byClaim[weakest] = slices.Delete(list, len(list)-1, len(list))
	}
}

type chosen struct {
	lines  []string
	passed int
}

// chooseTrials fills in the matrix's trials, and returns those that the page has room for.
// It stops reading once the rest of the folder can only hold passes that it does not want.
func chooseTrials(folder *record.Folder, s *reports.Summary, m *matrix, budget int) (chosen, error) {
	examples := map[string]bool{}
	for _, e := range s.Examples {
		examples[e.Trial.ID] = true
	}
	quota, wanted := max(1, passingTrials/max(1, len(m.Rows))), 0
	for _, r := range m.Rows {
		wanted += min(quota, r.Passed)
	}
	unread := s.Counts.Trials.Total - s.Counts.Trials.Passed
	store, passes, failures := trialStore{budget: budget}, map[*row]int{}, map[*row]int{}
	for t, err := range folder.Trials() {
		if err != nil {
			return chosen{}, err
		}
		if unread == 0 && !s.Interrupted && (wanted == 0 || store.full[firstPass]) {
			break
		}
		if t.Verdict != record.Passed {
			unread--
		}
		r := m.byID[t.Scenario]
		if r == nil || t.Index < 1 || t.Index > len(r.Trials) || t.Verdict == "" {
			continue
		}
		r.Trials[t.Index-1] = t.Verdict[0]
		claim := example
		if t.Verdict == record.Passed {
			passes[r]++
			if passes[r] > quota {
				continue
			}
			wanted--
			claim = min(firstPass+passes[r]-1, laterPass)
		} else {
			failures[r]++
			if !examples[t.ID] {
				claim = min(firstFailure+failures[r]-1, laterFailure)
			}
		}
		if !store.full[claim] {
			line, err := encodeTrial(t, r.expected)
			if err != nil {
				return chosen{}, err
			}
			if len(line) <= 2*largestTrial { // one that no cut could shrink stays in the folder
				store.put(claim, kept{r, t.Index, line})
			}
		}
	}
	c := chosen{passed: len(store.byClaim[firstPass]) + len(store.byClaim[laterPass])}
	for line, k := range slices.Concat(store.byClaim[:]...) {
		if k.row.Lines == nil {
			k.row.Lines = map[int]int{}
		}
		k.row.Lines[k.index], c.lines = line, append(c.lines, k.line)
	}
	return c, nil
}

// largestTrial keeps one trial from crowding out the rest. All the examples fit at this size.
const largestTrial = 250_000 // bytes

// encodeTrial writes a trial on one line. One that is too large has its long texts and lists cut.
func encodeTrial(t *record.Trial, expected []string) (string, error) {
	shown := struct {
		ID       string              `json:"id"`
		Took     string              `json:"took"`
		Outcome  phrase              `json:"outcome,omitempty"`
		Usage    phrase              `json:"usage,omitempty"`
		Replayed bool                `json:"replayed,omitempty"`
		Input    any                 `json:"input,omitempty"`
		Reasons  []story.Reason      `json:"reasons,omitempty"`
		Timeline timeline            `json:"timeline"`
		Parked   []timeline          `json:"parked,omitempty"`
		Tables   []story.TableChange `json:"tables,omitempty"`
		Evidence []story.Exhibit     `json:"evidence,omitempty"`
		Leaks    []phrase            `json:"leaks,omitempty"`
	}{
		ID: t.ID, Took: story.Millis(t.DurationMS), Outcome: phraseOf(story.Outcome(t, expected)), Usage: phraseOf(story.Usage(t.Usage)),
		Replayed: t.Replayed, Input: t.Input, Reasons: slices.Concat(story.Obstacles(t), story.Findings(t)),
		Timeline: timelineOf("Timeline", t), Evidence: story.Evidence(t),
	}
	for i := range t.Parked {
		shown.Parked = append(shown.Parked, timelineOf(story.ParkedTitle(i+1), &t.Parked[i]))
	}
	for _, leak := range t.Leaks {
		shown.Leaks = append(shown.Leaks, phraseOf(story.Leak(leak)))
	}
	for _, changed := range t.Tables {
		shown.Tables = append(shown.Tables, story.Compare(changed))
	}
	data, err := json.Marshal(shown)
	for most := 1024; err == nil && len(data) > largestTrial && most >= 16; most /= 2 {
		var fields map[string]any
		if err = jsonvalue.Unmarshal(data, &fields); err == nil {
			cut(fields, most)
			fields["cut"] = true
			data, err = json.Marshal(fields)
		}
	}
	return string(data), err
}

func cut(value any, most int) any {
	switch v := value.(type) {
	case string:
		return prose.Clip(v, 8*most)
	case []any:
		v = v[:min(len(v), most)]
		for i := range v {
			v[i] = cut(v[i], most)
		}
		return v
	case map[string]any:
		for name := range v {
			v[name] = cut(v[name], most)
		}
	}
	return value
}
