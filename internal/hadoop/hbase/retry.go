package hbase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"sqoop/internal/retry"
)

// pauseFactors are HBase's own. With the defaults, the pauses add up to about two minutes.
var pauseFactors = []time.Duration{1, 2, 3, 5, 10, 20, 40, 100, 100, 100, 100, 200}

// errProgress makes retry count its failures again from the start.
var errProgress = errors.New("some of the work was done")

// retry repeats a step until it succeeds, or fails in a way that will not pass.
func (c *Client) retry(ctx context.Context, step func() error) error {
	failures := 0
	err := retry.Do(ctx, func(int) error { return step() }, func(_ int, err error) retry.Verdict {
		switch {
		case isFinal(err), ctx.Err() != nil:
			return retry.Stop(err)
		case errors.Is(err, errProgress):
			failures = 0
		case int64(failures) >= c.retries:
			return retry.Stop(fmt.Errorf("HBase failed %d times, the last with: %w", failures+1, err))
		}
		c.log.Debugf("Trying again after: %v", err)
		factor := pauseFactors[min(failures, len(pauseFactors)-1)]
		failures++
		return retry.Again(factor * c.pause)
	})
	return cmp.Or(context.Cause(ctx), err)
}

// final marks a failure that no retry would mend.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

func isFinal(err error) bool {
	_, found := errors.AsType[final](err)
	return found
}
