package db

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"sqoop/internal/record"
)

// Target is a table, or a procedure, that rows are written to.
type Target struct {
	// SQL is the quoted name. Columns are a procedure's parameters.
	SQL                 string
	IsProcedure, IsView bool
	// ID is the same under every spelling of a table's name.
	ID      string
	Columns []TargetColumn
	// UniqueKeys lists the columns of each unique index.
	UniqueKeys [][]string
	// NoTransactions, if set, says why a write can't be undone. OneWriter is set if a second would only wait.
	NoTransactions string
	OneWriter      bool
	// HasChildren is set if other tables inherit from this one, so that no index covers all its rows.
	HasChildren bool
	// Private is for the engine that found the target.
	Private any
}

// TargetColumn is a column with what decides whether a value would be changed on its way in.
type TargetColumn struct {
	record.Column
	IsGenerated bool
	// IsInvisible is set if SELECT * leaves the column out. It is written only if it is asked for by name.
	IsInvisible bool
	// ReplacesZero is set if the server draws a new id in place of 0.
	ReplacesZero bool
	// Length, if positive, is the most characters of a string, beyond which the server would drop spaces, or the most digits of a DECFLOAT.
	Length int
	// RoundsFloats is set if a float keeps only Scale digits after its point.
	RoundsFloats bool
	// IsZoned says that the column's times are written on Zone's clock, and not on the local one. Zone is nil if it is not known.
	IsZoned bool
	Zone    *time.Location
	// Zero, if set, is how the number 0 must be written.
	Zero string
	// Money is set for an amount, which files hold as a double and the server as a decimal.
	Money *Money
	// Changes are what the server does to some values, and an export counts.
	Changes []Change
	// Destination is the column to which a staging table's values move.
	Destination *TargetColumn
	// Private is for the engine that found the column.
	Private any
}

// Stages lists the columns that a value must fit: this one, and any Destination.
func (c *TargetColumn) Stages() []*TargetColumn {
	if c.Destination == nil {
		return []*TargetColumn{c}
	}
	return []*TargetColumn{c, c.Destination}
}

// NewTarget describes a table that has no limits but its types.
func NewTarget(table *Table) *Target {
	target := &Target{
		SQL:            table.SQL,
		ID:             strings.ToLower(table.SQL),
		IsView:         table.IsView,
		NoTransactions: table.Unversioned,
	}
	for _, column := range table.Columns {
		target.Columns = append(target.Columns, TargetColumn{Column: column})
	}
	return target
}

// Find returns the column with exactly that name, or one that nobody reads.
func (t *Target) Find(name string) *TargetColumn {
	for i := range t.Columns {
		if t.Columns[i].Name == name {
			return &t.Columns[i]
		}
	}
	return &TargetColumn{}
}

// AddUniqueKeys takes rows of an index's name and one of its columns, sorted by index.
func (t *Target) AddUniqueKeys(rows [][]record.Value) {
	for i, row := range rows {
		if i == 0 || row[0].String() != rows[i-1][0].String() {
			t.UniqueKeys = append(t.UniqueKeys, nil)
		}
		last := &t.UniqueKeys[len(t.UniqueKeys)-1]
		*last = append(*last, row[1].String())
	}
}

// LoadRequest says what a Loader does with each row.
type LoadRequest struct {
	Target *Target
	// Columns are those of each row.
	Columns []TargetColumn
	// Keys, if set, are the indexes of the columns by which a row updates one that exists. Of two with one key, the later wins.
	Keys []int
	// InsertsUnmatched inserts the rows that update none. KeysAreUnique says that a unique index has exactly the Keys.
	InsertsUnmatched, KeysAreUnique bool
	// IsAlone says that no other connection of this export writes, so that a lock is worth waiting for.
	IsAlone bool
	// CommitsOnce says that no transaction need follow a commit.
	CommitsOnce bool
	// LockTimeout, if positive, bounds the wait for a lock.
	LockTimeout time.Duration
}

// LockConflictTimeout is how long a Loader waits for a lock that another of the same export may hold until its end.
const LockConflictTimeout = 2 * time.Second

// Loader writes inside a transaction. Closing its connection rolls that back.
type Loader interface {
	// Load returns a *RowError if it can tell which row was refused. After any error, the transaction is of no use.
	Load(ctx context.Context, rows Batch) (Counts, error)
	Exec(ctx context.Context, sql string) error
	// InsertFrom inserts all rows of another table, and returns how many the server kept, or -1 if it does not say. The names are quoted.
	InsertFrom(ctx context.Context, table string, columns []string) (int64, error)
	// Prepare checks the constraints that would otherwise wait for the commit.
	Prepare(ctx context.Context) error
	// Commit also begins the next transaction, unless the request CommitsOnce.
	Commit(ctx context.Context) error
}

// Counts are the rows that wrote nothing, and the values that were changed.
type Counts struct {
	// Unmatched rows found none to update, and Discarded ones were dropped by a trigger or a rule.
	Unmatched, Discarded int64
	// Adjusted counts, by column, the values that the server has fitted to the modifier of a type that we don't know.
	Adjusted map[string]int64
}

// AddAdjusted counts such values.
func (c *Counts) AddAdjusted(column string, values int) {
	if c.Adjusted == nil {
		c.Adjusted = map[string]int64{}
	}
	c.Adjusted[column] += int64(values)
}

// RowError is the server's refusal of one row of a Batch.
type RowError struct {
	Row int
	Err error
}

func (e *RowError) Error() string { return e.Err.Error() }
func (e *RowError) Unwrap() error { return e.Err }

// ErrLockConflict is matched by a failure that another connection of the same export may have caused.
var ErrLockConflict = errors.New("the mappers block each other")

// rivalrous is an error that matches ErrLockConflict without saying so.
type rivalrous struct{ error }

// AsLockConflict marks err if a condition holds.
func AsLockConflict(err error, holds bool) error {
	if holds {
		return rivalrous{err}
	}
	return err
}

func (rivalrous) Is(target error) bool { return target == ErrLockConflict }
func (r rivalrous) Unwrap() error      { return r.error }

// SavepointStep is how SQL begins the statement for it.
type SavepointStep string

const setSavepoint, releaseSavepoint, undoSavepoint SavepointStep = "SAVEPOINT", "RELEASE SAVEPOINT", "ROLLBACK TO SAVEPOINT"

// BySQL takes a savepoint's steps as statements.
func BySQL(ctx context.Context, l Loader) func(SavepointStep) error {
	return func(step SavepointStep) error { return l.Exec(ctx, string(step)+" batch") }
}

// Traced loads a batch under a savepoint. If the server refuses it, halves are tried until one row is left.
// isFinal tells the errors that no single row causes.
func Traced(savepoint func(SavepointStep) error, rows Batch, load func(Batch) (Counts, error), isFinal func(error) bool) (Counts, error) {
	try := func(part Batch) (counts Counts, refusal, err error) {
		if err := savepoint(setSavepoint); err != nil {
			return counts, nil, err
		}
		counts, refusal = load(part)
		if refusal == nil {
			return counts, nil, savepoint(releaseSavepoint)
		}
		if isFinal(refusal) || savepoint(undoSavepoint) != nil {
			return counts, nil, refusal
		}
		return counts, refusal, nil
	}
	counts, refusal, err := try(rows)
	if refusal == nil {
		return counts, err
	}
	for low, high := 0, rows.Len(); low < high; {
		middle := low + (high-low+1)/2
		switch _, found, err := try(rows.Slice(low, middle)); {
		case err != nil:
			return counts, refusal
		case found == nil:
			low = middle
		case middle-low == 1:
			return counts, &RowError{low, found}
		default:
			high = middle
		}
	}
	return counts, refusal
}

// Names returns the quoted names of the request's columns: all, the keys, and the others.
func (r LoadRequest) Names(d Dialect) (all, keys, others []string) {
	for i, column := range r.Columns {
		all = append(all, d.Quote(column.Name))
		if r.IsKey(i) {
			keys = append(keys, all[i])
		} else {
			others = append(others, all[i])
		}
	}
	return all, keys, others
}

// InsertFromSQL is the statement of Loader.InsertFrom. The clause stands before its SELECT.
func (r LoadRequest) InsertFromSQL(table string, columns []string, clause string) string {
	list := strings.Join(columns, ", ")
	return "INSERT INTO " + r.Target.SQL + " (" + list + ") " + clause + "SELECT " + list + " FROM " + table
}

// IsKey reports whether a column is among the Keys.
func (r LoadRequest) IsKey(column int) bool { return slices.Contains(r.Keys, column) }

// Each writes a pattern for each name, which stands for every %s in it.
func Each(names []string, pattern, separator string) string {
	items := make([]string, len(names))
	for i, name := range names {
		items[i] = strings.ReplaceAll(pattern, "%s", name)
	}
	return strings.Join(items, separator)
}
