package export

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/warning"
)

const (
	// mostReconnections is how often an export starts again after it has lost a connection.
	mostReconnections = 2
	// A session whose end never reached the server keeps its locks, so a later attempt must not wait for them for ever.
	lockTimeoutAfterLoss     = time.Minute
	lockTimeoutAfterConflict = 10 * time.Minute
)

// load starts again after a failure that may not recur, if that has left the table as it was.
func (r *run) load(ctx context.Context, p *plan) (*attempt, error) {
	mappers := p.mappers
	reconnections := 0
	var lockTimeout time.Duration
	for {
		a := r.newAttempt(p, mappers, lockTimeout)
		err := a.execute(ctx)
		if err == nil {
			return a, nil
		}
		mayRepeat := a.isUndone() && ctx.Err() == nil
		switch {
		case mayRepeat && errors.Is(err, db.ErrLockConflict) && mappers > 1:
			r.log.Warnf(warning.Retried, "Rolled back, and starting again on one connection, in the files' order, after this: %v", err)
			mappers = 1
			if lockTimeout == 0 {
				lockTimeout = lockTimeoutAfterConflict
			}
		case mayRepeat && errors.Is(err, db.ErrConnectionLost) && reconnections < mostReconnections && p.isRepeatable():
			r.log.Warnf(warning.Retried, "Nothing was committed, so the export starts again after this: %v", err)
			reconnections++
			lockTimeout = lockTimeoutAfterLoss
			if err := pause(ctx, time.Duration(reconnections)*time.Second); err != nil {
				return nil, a.explain(ctx, err)
			}
		default:
			return nil, a.explain(ctx, err)
		}
	}
}

// isRepeatable is false where a rollback may not undo everything: a procedure may commit, and a view may hide a table without transactions.
func (p *plan) isRepeatable() bool { return !p.Target.IsProcedure && !p.Target.IsView }

func pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// explain adds to a failure what the attempt has written.
func (a *attempt) explain(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil && !errors.Is(err, cause) {
		err = cause
	}
	return fmt.Errorf("%w; %s", err, a.aftermath(ctx))
}
