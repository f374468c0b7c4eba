package load

import (
	"cmp"
	"context"
	"errors"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/logline"
	"sqoop/internal/retry"
	"sqoop/internal/warning"
)

const (
	// mostReconnections is how often an export starts again after it has lost a connection.
	mostReconnections = 2
	// A session whose end never reached the server keeps its locks, so a later attempt must not wait for them for ever.
	lockTimeoutAfterLoss     = time.Minute
	lockTimeoutAfterConflict = 10 * time.Minute
)

// limits are what differs between one attempt and the next.
type limits struct {
	mappers int
	// lockTimeout, if positive, bounds the wait for a lock of a mapper that is alone.
	lockTimeout time.Duration
}

// retryPolicy decides whether a failed attempt is followed by another, and within which limits.
type retryPolicy struct {
	target *db.Target
	log    logline.Logger

	limits        limits
	reconnections int
}

// run starts again after a failure that may not recur, if try says that this has left the table as it was.
func (p *retryPolicy) run(ctx context.Context, try func(limits) (isUndone bool, err error)) error {
	var isUndone bool
	work := func(int) (err error) {
		isUndone, err = try(p.limits)
		return err
	}
	return retry.Do(ctx, work, func(_ int, err error) retry.Verdict {
		if !isUndone || ctx.Err() != nil {
			return retry.Stop(err)
		}
		return p.judge(err)
	})
}

// judge takes the failure of an attempt that was rolled back, and sets the limits of the next.
func (p *retryPolicy) judge(err error) retry.Verdict {
	// A rollback may not have undone everything: a procedure may commit, and a view may hide a table without transactions.
	isRepeatable := !p.target.IsProcedure && !p.target.IsView
	switch {
	case errors.Is(err, db.ErrLockConflict) && p.limits.mappers > 1:
		p.log.Warnf(warning.Retried, "Rolled back, and starting again on one connection, in the files' order, after this: %v", err)
		p.limits.mappers = 1
		p.limits.lockTimeout = cmp.Or(p.limits.lockTimeout, lockTimeoutAfterConflict)
		return retry.Again(0)
	case errors.Is(err, db.ErrConnectionLost) && p.reconnections < mostReconnections && isRepeatable:
		p.log.Warnf(warning.Retried, "Nothing was committed, so the export starts again after this: %v", err)
		p.reconnections++
		p.limits.lockTimeout = lockTimeoutAfterLoss
		return retry.Again(time.Duration(p.reconnections) * time.Second)
	default:
		return retry.Stop(err)
	}
}
