package history

import (
	"context"
	"database/sql"
	"fmt"
)

// migrations take the database from version 0 up. Add to the end, and change none that was released.
// One that needs more from the folders ends with "UPDATE runs SET stamp = NULL", which has them read again.
var migrations = []string{`
CREATE TABLE runs (
	number  INTEGER PRIMARY KEY,
	folder  TEXT NOT NULL UNIQUE,
	stamp   TEXT,          -- sizes and times of its files when they were read
	problem TEXT NOT NULL, -- why it could not be read
	run     TEXT NOT NULL, -- a Run, as JSON
	waiting TEXT NOT NULL, -- its undecided approvals, as JSON
	marks   BLOB           -- a Mark for each scenario, by number: every strip from one row a run
);
CREATE TABLE scenarios (
	number   INTEGER PRIMARY KEY,
	id       TEXT NOT NULL,
	category TEXT NOT NULL,
	agent    TEXT NOT NULL,
	UNIQUE (id, category, agent)
);
CREATE TABLE results (
	run      INTEGER NOT NULL,
	scenario INTEGER NOT NULL,
	trials   INTEGER NOT NULL,
	passed   INTEGER NOT NULL,
	example  INTEGER NOT NULL,
	reason   TEXT NOT NULL,
	checks   TEXT NOT NULL,
	mean_ms  REAL,
	cost     REAL,
	PRIMARY KEY (run, scenario)
) WITHOUT ROWID;`,
	"UPDATE runs SET stamp = NULL", // for the digests of each agent's code and command
}

func migrate(ctx context.Context, db *sql.DB, path string, steps []string) error {
	var version int
	read := func(tx *sql.Tx) error {
		switch err := tx.QueryRow("PRAGMA user_version").Scan(&version); {
		case err != nil:
			return err
		case version < 0:
			return errCorrupt
		case version > len(steps):
			return fmt.Errorf("%s has version %d, from a newer Preflight, and this one reads version %d; upgrade Preflight, or keep an index apart with --index-dir",
				path, version, len(steps))
		}
		return nil
	}
	if err := transact(ctx, db, true, read); err != nil || version == len(steps) {
		return err
	}
	return transact(ctx, db, false, func(tx *sql.Tx) error {
		if err := read(tx); err != nil { // another process may have come first
			return err
		}
		for _, step := range steps[version:] {
			if _, err := tx.Exec(step); err != nil {
				return err
			}
		}
		_, err := tx.Exec(fmt.Sprintf("PRAGMA user_version = %d", len(steps)))
		return err
	})
}
