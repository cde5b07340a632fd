package history

import (
	"context"
	"database/sql"
	"slices"
	"strings"
)

// A Result is the detail of one scenario in one run. A figure that is not known is nil.
type Result struct {
	Run    *Run `json:"-"`
	Mark   Mark `json:"verdict"`
	Trials int  `json:"trials"`
	Passed int  `json:"passed"`
	// Example is the trial to look at first, from 1.
	Example      int      `json:"-"`
	Reason       string   `json:"reason,omitempty"`
	FailedChecks []string `json:"failed_checks"`
	MeanMS       *float64 `json:"mean_ms"`
	MeanCost     *float64 `json:"mean_cost"`
}

// Results returns the scenario in each of the track's runs that planned it, oldest first.
func (x Index) Results(ctx context.Context, t *Track, s *Scenario) ([]Result, error) {
	var byFolder map[string]Result
	err := x.use(ctx, func(db *sql.DB) error {
		byFolder = map[string]Result{}
		return transact(ctx, db, true, func(tx *sql.Tx) error {
			var folder, checks string
			var r Result
			// CROSS JOIN fixes the order, so that each result is found by its key.
			return each(tx, `SELECT folder, trials, passed, example, reason, checks, mean_ms, cost
				FROM scenarios CROSS JOIN runs CROSS JOIN results ON results.run = runs.number AND results.scenario = scenarios.number
				WHERE scenarios.id = ?`, []any{s.ID},
				[]any{&folder, &r.Trials, &r.Passed, &r.Example, &r.Reason, &checks, &r.MeanMS, &r.MeanCost}, func() error {
					r.FailedChecks = slices.DeleteFunc(strings.Split(checks, "\x1f"), func(check string) bool { return check == "" })
					byFolder[folder] = r
					return nil
				})
		})
	})
	var results []Result
	for i, run := range t.Runs {
		if r, ok := byFolder[run.Folder]; ok && s.Marks[i] != NotRun {
			r.Run, r.Mark = run, s.Marks[i]
			results = append(results, r)
		}
	}
	return results, err
}

// Example returns the trial of a scenario to look at first, or 0 if the index has none in that folder.
func (x Index) Example(ctx context.Context, folder, scenario string) (trial int, err error) {
	err = x.use(ctx, func(db *sql.DB) error {
		return db.QueryRowContext(ctx, `SELECT coalesce(max(example), 0)
			FROM scenarios CROSS JOIN runs CROSS JOIN results ON results.run = runs.number AND results.scenario = scenarios.number
			WHERE scenarios.id = ? AND folder = ? AND trials > 0`, scenario, folder).Scan(&trial)
	})
	return trial, err
}
