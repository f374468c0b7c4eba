package hdfs

import (
	"context"
	"errors"
	"fmt"
	"time"

	"sqoop/internal/clock"
	"sqoop/internal/retry"
	"sqoop/internal/storage"
)

var namenodeBackoff = retry.Backoff{First: 100 * time.Millisecond, Longest: 3 * time.Second, Factor: 2}

// retry repeats a call through a failover, a restart or safe mode.
func (c *cluster) retry(ctx context.Context, call func(isRepeat bool) error) error {
	deadline := clock.Now(ctx).Add(c.retryTimeout)
	var lastErr error
	work := func(attempt int) error {
		lastErr = call(attempt > 1)
		return lastErr
	}
	judge := func(attempt int, err error) retry.Verdict {
		switch {
		case !errors.Is(err, storage.ErrUnavailable), ctx.Err() != nil:
			return retry.Stop(err)
		case attempt > 1 && c.isHopeless(err):
			return retry.Stop(err)
		case attempt > 1 && clock.Now(ctx).After(deadline):
			c.giveUp()
			return retry.Stop(fmt.Errorf("%w; gave up after %v, which is %s", err, c.retryTimeout, retryTimeoutKey))
		default:
			return retry.Again(namenodeBackoff.After(attempt))
		}
	}
	err := retry.Do(ctx, work, judge)
	if ctx.Err() != nil {
		// The callers must still learn that the file system was unavailable.
		return lastErr
	}
	return err
}

// isHopeless reports whether a wait is not worth its time. After one vain wait, the calls that clean up don't wait again.
func (c *cluster) isHopeless(err error) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A lone namenode that has never answered is more often a wrong address than a restart.
	isWrongAddress := len(c.namenodes) == 1 && !c.hasAnswered && !errors.Is(err, errBusy)
	return c.hasGivenUp || isWrongAddress
}

func (c *cluster) giveUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hasGivenUp = true
}
