package html

import (
	"encoding/json"
	"slices"

	"github.com/preflight/preflight/engine/record"
	"github.com/preflight/preflight/reports"
	"github.com/preflight/preflight/reports/internal/prose"
	"github.com/preflight/preflight/reports/internal/story"
)

// The bytes that the matrix may take, and that its texts may take of them.
const (
	matrixBudget = 4_000_000
	textsBudget  = 1_000_000
)

// A matrix is the scenarios that the page lists: those that did not pass, then the rest.
type matrix struct {
	Rows    []*row `json:"rows"`
	LeftOut int    `json:"left_out"`
	// Words are those of the story package that every trial shares.
	Words map[string]string `json:"words"`

	// Texts holds, once each, the tools' names and the failures' words that rows refer to. The first is empty.
	Texts []string `json:"texts"`

	byID            map[string]*row
	places          map[string]int // in Texts
	size, textsSize int
}

type row struct {
	ID          string         `json:"id"`
	Category    string         `json:"category"`
	Verdict     record.Verdict `json:"verdict"`
	Reason      string         `json:"reason,omitempty"`
	Description string         `json:"description,omitempty"`
	Tags        []string       `json:"tags,omitempty"`
	Checks      []string       `json:"checks,omitempty"`
	// Headline and Texts are places in the matrix's texts.
	Headline int   `json:"headline,omitempty"`
	Texts    []int `json:"texts,omitempty"`
	Flaky    bool  `json:"flaky,omitempty"`
	Waived   bool  `json:"waived,omitempty"`
	Passed   int   `json:"passed"`
	// Trials has the first letter of each trial's verdict, m for a missing one, or s for an earlier shard's.
	Trials letters `json:"trials"`
	// Lines maps a trial's index to the line of the page's trials that holds it.
	Lines map[int]int `json:"lines,omitempty"`

	expected []string
}

type letters []byte

func (l letters) MarshalText() ([]byte, error) { return l, nil }

func newMatrix(s *reports.Summary) (*matrix, error) {
	m := &matrix{
		Rows: []*row{}, Texts: []string{""}, places: map[string]int{"": 0}, byID: map[string]*row{},
		Words: map[string]string{"unchanged": story.StateUnchanged, "leaks": story.LeaksTitle},
	}
	for _, verdict := range []record.Verdict{record.Failed, record.Error, record.Blocked, record.Skipped, record.Passed} {
		for i := range s.Scenarios {
			if s.Scenarios[i].Verdict != verdict {
				continue
			}
			r := newRow(&s.Scenarios[i])
			m.addTexts(r, &s.Scenarios[i])
			data, err := json.Marshal(r)
			if err != nil {
				return nil, err
			}
			if m.size+len(data) > matrixBudget {
				m.LeftOut++
				continue
			}
			m.Rows, m.byID[r.ID], m.size = append(m.Rows, r), r, m.size+len(data)
		}
	}
	return m, nil
}

func (m *matrix) addTexts(r *row, s *reports.Scenario) {
	if s.FirstFailure != nil {
		r.Headline = m.place(s.FirstFailure.Headline)
	}
	texts := slices.Clone(s.Tools)
	for _, f := range s.Failures() {
		texts = append(texts, f.Headline, f.Message)
	}
	for _, text := range texts {
		if place := m.place(text); place > 0 && !slices.Contains(r.Texts, place) {
			r.Texts = append(r.Texts, place)
		}
	}
}

// place returns where a text is in Texts, or 0 if there is no room for it.
func (m *matrix) place(text string) int {
	text = prose.Clip(text, longestText)
	if _, known := m.places[text]; !known && m.textsSize < textsBudget {
		data, _ := json.Marshal(text) // a string always encodes
		m.places[text], m.Texts = len(m.Texts), append(m.Texts, text)
		m.size, m.textsSize = m.size+len(data)+1, m.textsSize+len(data)+1
	}
	return m.places[text]
}

func newRow(s *reports.Scenario) *row {
	const longest = 240
	// Where all finished, those that are not read from the folder passed.
	unread := byte('p')
	if s.Missing > 0 {
		unread = 'm'
	}
	return &row{
		ID: s.ID, Category: s.Category, Verdict: s.Verdict, Reason: prose.Clip(s.Reason, longest), Description: prose.Clip(s.Description, longest),
		Tags: s.Tags, Checks: s.FailedChecks, expected: s.Expected, Flaky: s.Flaky(),
		Waived: len(s.WaivedChecks) > 0, Passed: s.Passed, Trials: append(slices.Repeat([]byte{'s'}, s.Offset), slices.Repeat([]byte{unread}, s.Trials)...),
	}
}
