package load

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/fence"
	"sqoop/internal/logline"
	"sqoop/internal/warning"
)

const (
	// CommitTimeoutProperty is how a user sets Options.CommitTimeout, in seconds.
	CommitTimeoutProperty = "sqoop.export.commit.timeout"
	// slowCommit is how long a commit may take before the log says which rows depend on it.
	slowCommit = 5 * time.Second
	// grace is how long a write that must not be interrupted may go on after a signal.
	grace = 10 * time.Second
)

// withGrace returns a context that ends some time after ctx does.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	graced, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	go func() {
		select {
		case <-ctx.Done():
		case <-graced.Done():
		}
		select {
		case <-time.After(grace):
			cancel(fmt.Errorf("%w, and the server did not answer within %v", context.Cause(ctx), grace))
		case <-graced.Done():
		}
	}()
	return graced, func() { cancel(nil) }
}

// committer commits a transaction so that an interrupt or a lost reply never hides what became of it.
type committer struct {
	timeout time.Duration
	log     logline.Logger
}

// mayCommit makes the last checks before rows become visible.
func (c committer) mayCommit(ctx context.Context) error {
	if err := c.log.CheckStrict(); err != nil {
		return err
	}
	if err := fence.Check(ctx); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// commit waits for one commit, until graced ends or the timeout has passed.
// If it fails, inDoubt says that it may have taken place.
// A slow one is logged with what it holds, and at once when ctx ends, since a second signal would leave no time for that.
func (c committer) commit(ctx, graced context.Context, loader db.Loader, what string) (inDoubt bool, err error) {
	if graced.Err() != nil {
		return false, context.Cause(graced)
	}
	timeout := fmt.Errorf("the server did not answer within %v, which %s sets", c.timeout, CommitTimeoutProperty)
	bounded, cancel := context.WithTimeoutCause(graced, c.timeout, timeout)
	defer cancel()

	done := make(chan error, 1)
	go func() { done <- loader.Commit(bounded) }()
	select {
	case err = <-done:
		return isInDoubt(bounded, err), err
	case <-ctx.Done():
	case <-time.After(slowCommit):
	}
	c.log.Warnf(warning.SlowCommit, "Waiting for the commit of %s, which is in doubt until the server answers.", what)
	err = <-done
	return isInDoubt(bounded, err), err
}

func (c committer) logCommitted(what string) { c.log.As(logSource).Infof("Committed %s.", what) }

// isInDoubt tells a commit that got no answer from one that the server refused.
func isInDoubt(bounded context.Context, err error) bool {
	return err != nil && (bounded.Err() != nil || errors.Is(err, db.ErrConnectionLost))
}
