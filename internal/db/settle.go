package db

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sqoop/internal/logline"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// CheckColumnSQL writes the SQL that measures a check column.
type CheckColumnSQL struct {
	// IsInstant is set if the values are moments in time, and not readings of some wall clock.
	IsInstant bool
	// Resolution is how long the server's clock gives the column one value.
	Resolution time.Duration
	// Greatest is the aggregate for the column's greatest value. An instant's text has an offset.
	Greatest func(column string) string
	// Compare is the condition "column operator moment", for a column of dates or times.
	Compare func(column, operator string, m record.DateTime) string
	// Unreadable, if set, is the condition for the values that are not NULL, and that Compare can't place in time.
	Unreadable func(column string) string
}

// PlainCheckColumnSQL serves a column that the server compares exactly with a literal.
func PlainCheckColumnSQL(d Dialect, column record.Column) CheckColumnSQL {
	r := CheckColumnSQL{Resolution: time.Second, Greatest: func(column string) string { return "MAX(" + column + ")" }}
	if column.Type == record.Date {
		r.Resolution = 24 * time.Hour
	}
	if column.Type == record.String {
		// Text is compared as text, which keeps the order of time only in this form.
		r.Unreadable = func(column string) string { return column + " NOT LIKE '____-__-__%'" }
	}
	r.Compare = func(column, operator string, m record.DateTime) string {
		as := record.Timestamp
		if m.Zoned {
			as = record.Instant
		}
		return column + " " + operator + " " + d.Literal(record.String, string(m.Append(nil, as)))
	}
	return r
}

// WaitRequest describes a range of a check column that is about to be read.
type WaitRequest struct {
	// SQL selects the source's rows, in or out of the range, from Table unless that is nil.
	SQL   string
	Table *Table
	// From is the FROM and WHERE clauses for the rows in the range. In them, Check is the check column,
	// which the source calls CheckName, and Keys are any others that are known to tell rows apart.
	From, Check, CheckName string
	Keys                   []string
	// IsStamped is set if the check column holds the server's time.
	IsStamped bool
	// Recent, if set, is a condition for the rows that an open transaction may have rewritten with an equal stamp.
	Recent  string
	Timeout time.Duration
	Log     logline.Logger
}

// OldestOpenWrite is the earliest time that a row yet to appear may be stamped with. Its zero value sets no limit.
type OldestOpenWrite struct {
	Time time.Time
	// Cause completes "because …".
	Cause string
	// Replica sets a limit that no clock shows.
	Replica Replica
}

// Replica describes a source whose rows are written elsewhere, and arrive later. Its zero value is a primary.
type Replica struct {
	// Kind is a clause such as "This server is a replica". It is empty unless that is certain.
	Kind string
	// IsPossible is set if the account can't find out.
	IsPossible bool
	// IsBehind is set if rows are known to be on their way, or replication has stopped.
	IsBehind bool
}

// MayLag reports whether a row that is older than the clock may be yet to arrive.
func (r Replica) MayLag() bool { return r.Kind != "" || r.IsPossible }

// Warn says what no grant can mend.
func (r Replica) Warn(log logline.Logger) {
	if r.Kind != "" {
		log.Warnf(warning.Replica, "%s, so the writers of its rows can't be seen. The run goes no further than the newest row that has arrived, "+
			"but an older one that commits late may be missed. Read from the primary to rule that out.", r.Kind)
	}
}

// Writer is an open transaction, or a running statement.
type Writer struct {
	// ID never comes back once the writer has ended.
	ID, Description string
	// IsProven is set if it is known to write to the source. Any other is only waited for briefly.
	IsProven bool
	// IsLikely has it waited for as long as a proven one, but it never fails the run.
	IsLikely bool
	// Started is zero if it is not known.
	Started time.Time
}

// HorizonOf is the start of the oldest writer.
func HorizonOf(writers []Writer) (horizon OldestOpenWrite) {
	for _, w := range writers {
		if !w.Started.IsZero() && (horizon.Time.IsZero() || w.Started.Before(horizon.Time)) {
			horizon = OldestOpenWrite{Time: w.Started, Cause: w.Description + " may still write rows with that time"}
		}
	}
	return horizon
}

const (
	// StampMargin is waited out before writers are listed, since a statement reads the clock just before it shows itself.
	StampMargin = 50 * time.Millisecond
	// suspectTimeout is all the delay that a writer can cause which may have nothing to do with the source.
	suspectTimeout = 5 * time.Second
)

// Waiter waits for writers, with one deadline for all its calls.
type Waiter struct {
	WaitRequest
	started time.Time
	told    bool
}

// NewWaiter starts the request's timeout.
func NewWaiter(request WaitRequest) *Waiter {
	return &Waiter{WaitRequest: request, started: time.Now()}
}

// Await returns once the writers of the first list have gone from a later one. It returns the unproven ones that have not.
func (w *Waiter) Await(ctx context.Context, list func() ([]Writer, error)) ([]Writer, error) {
	open, err := list()
	for err == nil && len(open) > 0 {
		waited := time.Since(w.started)
		proven := slices.DeleteFunc(slices.Clone(open), func(writer Writer) bool { return !writer.IsProven })
		patience := min(suspectTimeout, w.Timeout)
		if slices.ContainsFunc(open, func(writer Writer) bool { return writer.IsLikely }) {
			patience = w.Timeout
		}
		switch {
		case len(proven) == 0 && waited >= patience:
			return open, nil
		case waited >= w.Timeout:
			return nil, fmt.Errorf("rows may still be committed below the upper bound, since %s outlasted the --settle-timeout of %v; "+
				"nothing was imported, so run again when it has ended", Describe(proven), w.Timeout)
		case waited > time.Second && !w.told:
			w.told = true
			w.Log.Infof("Waiting for %s, so that no row is missed.", Describe(open))
		}
		if err := Sleep(ctx, min(max(waited/4, 5*time.Millisecond), time.Second)); err != nil {
			return nil, err
		}
		awaited := map[string]bool{}
		for _, writer := range open {
			awaited[writer.ID] = true
		}
		open, err = list()
		open = slices.DeleteFunc(open, func(writer Writer) bool { return !awaited[writer.ID] })
	}
	return nil, err
}

// Describe names the first few writers.
func Describe(writers []Writer) string {
	const mostNamed = 3
	var names []string
	for _, writer := range writers {
		if !slices.Contains(names, writer.Description) {
			names = append(names, writer.Description)
		}
	}
	if len(names) > mostNamed {
		names = append(names[:mostNamed], fmt.Sprintf("%d more", len(names)-mostNamed))
	}
	return strings.Join(names, " and ")
}

// Sleep ends early if ctx does.
func Sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}

// Row reads a result of exactly one row.
func Row(ctx context.Context, conn Conn, sql string) ([]record.Value, error) {
	rows, _, err := Rows(ctx, conn, sql)
	if err != nil {
		return nil, err
	}
	if len(rows) != 1 {
		return nil, errors.New("the server did not return one row")
	}
	return rows[0], nil
}

// ReadTime reads a query's one value, which is a time with an offset or in UTC.
func ReadTime(ctx context.Context, conn Conn, sql string) (time.Time, error) {
	row, err := Row(ctx, conn, sql)
	if err != nil {
		return time.Time{}, err
	}
	return ParseTime(row[0])
}

// ParseTime is for a value with an offset or in UTC.
func ParseTime(v record.Value) (time.Time, error) {
	m, ok := record.ParseDateTime(v.Bytes)
	if !ok {
		return time.Time{}, fmt.Errorf("the server gave %s as a time", v.Quoted())
	}
	return m.In(time.UTC), nil
}

// ReadOffsets reads one row of seconds.
func ReadOffsets(ctx context.Context, conn Conn, sql string) ([]time.Duration, error) {
	row, err := Row(ctx, conn, sql)
	offsets := make([]time.Duration, len(row))
	for i := 0; i < len(row) && err == nil; i++ {
		var seconds int64
		seconds, err = row[i].Int64()
		offsets[i] = time.Duration(seconds) * time.Second
	}
	return offsets, err
}
