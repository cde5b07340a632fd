// Package history says how runs went over time. An [Index] is a SQLite database
// over a folder of runs. It holds nothing that they do not, and never writes to them.
package history

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/preflight/preflight/engine/record"
)

// File is the database's name.
const File = ".history.db"

// errCorrupt marks what SQLite read without complaint, but Preflight never wrote.
var errCorrupt = errors.New("the index is corrupt")

// An Index covers the run folders directly inside one folder. It keeps nothing open
// between calls, so its file may be deleted, and any number of processes may share it.
type Index struct {
	// Runs is the folder of runs.
	Runs string
	// Dir is where the database is kept. By default that is Runs.
	Dir string
}

func (x Index) path() string {
	if x.Dir == "" {
		return filepath.Join(x.Runs, File)
	}
	return filepath.Join(x.Dir, File)
}

// Check reports whether the database can be used.
func (x Index) Check(ctx context.Context) error {
	return x.use(ctx, func(*sql.DB) error { return nil })
}

// Update reads the folders that are new or have changed, and forgets those that are gone.
func (x Index) Update(ctx context.Context) error {
	return x.use(ctx, func(db *sql.DB) error { return x.update(ctx, db) })
}

// Rebuild starts the database over.
func (x Index) Rebuild(ctx context.Context) error {
	return x.locked(ctx, (*flock.Flock).TryLockContext, func() error {
		// Open it first, so that a database from a newer Preflight is refused, not deleted.
		if err := x.open(ctx, func(*sql.DB) error { return nil }); err != nil && !corrupt(err) {
			return err
		}
		return x.startOver(ctx)
	})
}

// use does work on the database, and if that turns out to be corrupt, on a new one.
func (x Index) use(ctx context.Context, work func(*sql.DB) error) error {
	err := x.locked(ctx, (*flock.Flock).TryRLockContext, func() error { return x.open(ctx, work) })
	if !corrupt(err) {
		return err
	}
	return x.locked(ctx, (*flock.Flock).TryLockContext, func() error {
		if err := x.open(ctx, work); !corrupt(err) {
			return err // another process rebuilt it meanwhile
		}
		if err := x.startOver(ctx); err != nil {
			return err
		}
		return x.open(ctx, work)
	})
}

// locked keeps the file from being replaced under its users. SQLite orders their reads and writes itself.
func (x Index) locked(ctx context.Context, take func(*flock.Flock, context.Context, time.Duration) (bool, error), work func() error) error {
	if _, err := os.Stat(filepath.Join(x.Runs, record.ManifestFile)); err == nil {
		return fmt.Errorf("%s is one run's folder; name the folder that holds the runs", x.Runs)
	}
	lock := flock.New(x.path()+".lock", flock.SetPermissions(record.PrivateFile))
	err := os.MkdirAll(filepath.Dir(x.path()), record.PrivateDir)
	if err == nil {
		_, err = take(lock, ctx, 20*time.Millisecond)
	}
	if err != nil {
		return fmt.Errorf("cannot keep the history's index in %s: %w; choose another folder with --index-dir", filepath.Dir(x.path()), err)
	}
	defer lock.Close()
	return work()
}

func (x Index) open(ctx context.Context, work func(*sql.DB) error) error {
	path, err := filepath.Abs(x.path())
	if err != nil {
		return err
	}
	// SQLite would make a file that others can read. Its journal takes the mode of the database.
	if err := makePrivate(path); err != nil {
		return fmt.Errorf("cannot keep the history's index in %s: %w; choose another folder with --index-dir", filepath.Dir(x.path()), err)
	}
	address := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: "_pragma=busy_timeout(60000)&_txlock=immediate"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	if err = migrate(ctx, db, x.path(), migrations); err == nil {
		err = work(db)
	}
	if _, ok := errors.AsType[*sqlite.Error](err); ok {
		return fmt.Errorf("cannot use the history's index %s: %w; delete it, or choose another folder with --index-dir", x.path(), err)
	}
	return err
}

// makePrivate never opens a database that exists, since closing it would drop this process's SQLite locks.
func makePrivate(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, record.PrivateFile)
	if errors.Is(err, fs.ErrExist) {
		return os.Chmod(path, record.PrivateFile)
	} else if err != nil {
		return err
	}
	return file.Close()
}

func (x Index) startOver(ctx context.Context) error {
	for _, path := range []string{x.path() + "-journal", x.path()} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot start the history's index over: %w; choose another folder with --index-dir", err)
		}
	}
	return x.open(ctx, func(db *sql.DB) error { return x.update(ctx, db) })
}

func corrupt(err error) bool {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		// The plain error is what a missing table or column gives.
		code := e.Code() & 0xff
		return code == codes.SQLITE_CORRUPT || code == codes.SQLITE_NOTADB || code == codes.SQLITE_ERROR
	}
	return errors.Is(err, errCorrupt)
}

func transact(ctx context.Context, db *sql.DB, readOnly bool, work func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: readOnly})
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback()
		return err
	}
	return tx.Commit()
}

// each scans every row into columns, and then calls row.
func each(tx *sql.Tx, query string, args, columns []any, row func() error) error {
	rows, err := tx.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err = rows.Scan(columns...); err == nil {
			err = row()
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errCorrupt, err)
		}
	}
	return rows.Err()
}
