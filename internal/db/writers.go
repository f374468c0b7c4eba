package db

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"sqoop/internal/clock"
	"sqoop/internal/logline"
)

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

// OldestOf returns the start of the oldest writer.
func OldestOf(writers []Writer) OldestOpenWrite {
	var oldest OldestOpenWrite
	for _, w := range writers {
		if !w.Started.IsZero() && (oldest.Time.IsZero() || w.Started.Before(oldest.Time)) {
			oldest = OldestOpenWrite{Time: w.Started, Cause: w.Description + " may still write rows with that time"}
		}
	}
	return oldest
}

const (
	// StampMargin is waited out before writers are listed, since a statement reads the clock just before it shows itself.
	StampMargin = 50 * time.Millisecond
	// suspectTimeout is all the delay that a writer can cause which may have nothing to do with the source.
	suspectTimeout = 5 * time.Second

	// The pause between two lists of the writers grows with the wait, within these bounds.
	shortestPoll = 5 * time.Millisecond
	longestPoll  = time.Second
)

// Waiter waits for writers, with one deadline for all its calls.
type Waiter struct {
	WaitRequest
	started   time.Time
	hasLogged bool
}

// NewWaiter starts the request's timeout, on the context's clock.
func NewWaiter(ctx context.Context, request WaitRequest) *Waiter {
	return &Waiter{WaitRequest: request, started: clock.Now(ctx)}
}

// Await returns once the writers of the first list have gone from a later one. It returns the unproven ones that have not.
func (w *Waiter) Await(ctx context.Context, list func() ([]Writer, error)) ([]Writer, error) {
	open, err := list()
	if err != nil {
		return nil, err
	}
	for len(open) > 0 {
		waited := clock.Since(ctx, w.started)
		proven := slices.DeleteFunc(slices.Clone(open), func(writer Writer) bool { return !writer.IsProven })
		switch {
		case len(proven) == 0 && waited >= w.timeoutForUnproven(open):
			return open, nil
		case waited >= w.Timeout:
			return nil, fmt.Errorf("rows may still be committed below the upper bound, since %s outlasted the --settle-timeout of %v; "+
				"nothing was imported, so run again when it has ended", Describe(proven), w.Timeout)
		case waited > time.Second && !w.hasLogged:
			w.hasLogged = true
			w.Log.Infof("Waiting for %s, so that no row is missed.", Describe(open))
		}
		if err := clock.Sleep(ctx, min(max(waited/4, shortestPoll), longestPoll)); err != nil {
			return nil, err
		}
		listed, err := list()
		if err != nil {
			return nil, err
		}
		open = stillOpen(open, listed)
	}
	return nil, nil
}

// timeoutForUnproven is how long writers are waited for if none of them is known to write to the source.
func (w *Waiter) timeoutForUnproven(open []Writer) time.Duration {
	if slices.ContainsFunc(open, func(writer Writer) bool { return writer.IsLikely }) {
		return w.Timeout
	}
	return min(suspectTimeout, w.Timeout)
}

// stillOpen leaves out the listed writers that began during the wait, since their rows lie above the range.
func stillOpen(awaited, listed []Writer) []Writer {
	isAwaited := map[string]bool{}
	for _, writer := range awaited {
		isAwaited[writer.ID] = true
	}
	return slices.DeleteFunc(listed, func(writer Writer) bool { return !isAwaited[writer.ID] })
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
