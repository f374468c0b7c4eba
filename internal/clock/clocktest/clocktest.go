// Package clocktest is a clock for tests, on which a wait takes no time.
package clocktest

import (
	"context"
	"slices"
	"sync"
	"time"

	"sqoop/internal/clock"
)

// Clock moves only when someone sleeps on it, and then by the whole duration at once.
type Clock struct {
	mu     sync.Mutex
	now    time.Time
	sleeps []time.Duration
}

// New returns a clock that shows start, and a context that goes by it.
func New(ctx context.Context, start time.Time) (context.Context, *Clock) {
	c := &Clock{now: start}
	return clock.With(ctx, c), c
}

// Now implements clock.Clock.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// Sleep implements clock.Clock.
func (c *Clock) Sleep(ctx context.Context, duration time.Duration) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.now = c.now.Add(duration)
	c.sleeps = append(c.sleeps, duration)
	return nil
}

// Sleeps lists the waits so far, in their order.
func (c *Clock) Sleeps() []time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.sleeps)
}
