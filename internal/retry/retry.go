// Package retry repeats work that has failed, with growing pauses between the attempts.
package retry

import (
	"context"
	"math/rand/v2"
	"time"

	"sqoop/internal/clock"
)

// Backoff describes pauses that grow by a factor, up to a longest one.
type Backoff struct {
	First, Longest time.Duration
	Factor         int
}

// After returns the pause that follows a number of failures, of which the first is 1.
func (b Backoff) After(failures int) time.Duration {
	pause := b.First
	for i := 1; i < failures && pause < b.Longest; i++ {
		pause *= time.Duration(b.Factor)
	}
	return min(pause, b.Longest)
}

// Verdict is what follows a failed attempt. Again and Stop make one.
type Verdict struct {
	pause time.Duration
	err   error
}

// Again asks for another attempt after a pause.
func Again(pause time.Duration) Verdict { return Verdict{pause: pause} }

// Stop gives up with an error, which must not be nil.
func Stop(err error) Verdict { return Verdict{err: err} }

// Do calls work until it succeeds, or until judge stops it. Both get the attempt's number, of which the first is 1.
// If the context ends during a pause, Do returns its cause.
func Do(ctx context.Context, work func(attempt int) error, judge func(attempt int, err error) Verdict) error {
	for attempt := 1; ; attempt++ {
		err := work(attempt)
		if err == nil {
			return nil
		}
		verdict := judge(attempt, err)
		if verdict.err != nil {
			return verdict.err
		}
		if err := Pause(ctx, verdict.pause); err != nil {
			return err
		}
	}
}

// AtOnce repeats work without a pause, for as long as its error is retryable, and up to a number of attempts.
// It returns the last attempt's error.
func AtOnce(ctx context.Context, attempts int, isRetryable func(error) bool, work func() error) error {
	return Do(ctx, func(int) error { return work() }, func(attempt int, err error) Verdict {
		if attempt < attempts && isRetryable(err) {
			return Again(0)
		}
		return Stop(err)
	})
}

// Pause waits for up to a tenth longer than asked, so that clients that failed together don't all return together.
func Pause(ctx context.Context, pause time.Duration) error {
	if pause <= 0 {
		return context.Cause(ctx)
	}
	return clock.Sleep(ctx, pause+rand.N(pause/10+1))
}
