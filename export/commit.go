package export

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/fence"
	"sqoop/internal/warning"
)

const (
	commitTimeoutProperty = "sqoop.export.commit.timeout"
	// defaultCommitTimeout is long, since MySQL writes a whole transaction to its binary log at the commit.
	defaultCommitTimeout = 10 * time.Minute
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

// mayCommit makes the last checks before rows become visible.
func (r *run) mayCommit(ctx context.Context) error {
	if err := r.log.CheckStrict(); err != nil {
		return err
	}
	if err := fence.Check(ctx); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// commit waits for one commit, until graced ends or the timeout has passed. If it fails, inDoubt says that it may have taken place.
// A slow one is logged with what it holds, and at once when ctx ends, since a second signal would leave no time for that.
func (r *run) commit(ctx, graced context.Context, loader db.Loader, what string) (inDoubt bool, err error) {
	if graced.Err() != nil {
		return false, context.Cause(graced)
	}
	timeout := fmt.Errorf("the server did not answer within %v, which %s sets", r.commitTimeout, commitTimeoutProperty)
	bounded, cancel := context.WithTimeoutCause(graced, r.commitTimeout, timeout)
	defer cancel()

	done := make(chan error, 1)
	go func() { done <- loader.Commit(bounded) }()
	select {
	case err = <-done:
		return isInDoubt(bounded, err), err
	case <-ctx.Done():
	case <-time.After(slowCommit):
	}
	r.log.Warnf(warning.SlowCommit, "Waiting for the commit of %s, which is in doubt until the server answers.", what)
	err = <-done
	return isInDoubt(bounded, err), err
}

// isInDoubt tells a commit that got no answer from one that the server refused.
func isInDoubt(bounded context.Context, err error) bool {
	return err != nil && (bounded.Err() != nil || errors.Is(err, db.ErrConnectionLost))
}

// commitMapper commits a mapper's pending records, and logs them.
func (a *attempt) commitMapper(ctx, graced context.Context, m *mapper) (err error) {
	what := fmt.Sprintf("%d records to %s (%s)", m.pending.rows(), a.plan.Target.SQL, m.pending)
	m.inDoubt, err = a.commit(ctx, graced, m.loader, what)
	if err != nil {
		return err
	}
	if len(m.pending) > 0 {
		a.log.As(jobSource).Infof("Committed %s.", what)
	}
	m.committed.add(m.pending)
	m.pending = nil
	return nil
}

// commitPeriodically is a mapper's commit in the middle of its work.
func (a *attempt) commitPeriodically(ctx context.Context, m *mapper) error {
	if err := a.stopAtLoss(a.warnings()); err != nil {
		return err
	}
	if err := a.mayCommit(ctx); err != nil {
		return err
	}
	graced, cancel := withGrace(ctx)
	defer cancel()
	return a.commitMapper(ctx, graced, m)
}

// commitAll lets the first commit decide, since the others can still be rolled back if it fails.
// After it, all the rest are tried at once, so that one that stalls holds back no other.
func (a *attempt) commitAll(ctx context.Context) error {
	if err := a.mayCommit(ctx); err != nil || len(a.mappers) == 0 {
		return err
	}
	graced, cancel := withGrace(ctx)
	defer cancel()
	failures := make([]error, len(a.mappers))
	commitOne := func(i int) {
		if err := a.commitMapper(ctx, graced, a.mappers[i]); err != nil {
			failures[i] = fmt.Errorf("the commit of mapper %d of %d failed: %w", i+1, len(a.mappers), err)
		}
	}

	commitOne(0)
	if failures[0] != nil {
		return failures[0]
	}
	var committing sync.WaitGroup
	for i := 1; i < len(a.mappers); i++ {
		committing.Go(func() { commitOne(i) })
	}
	committing.Wait()
	return errors.Join(failures...)
}
