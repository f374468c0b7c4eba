// Package clock tells the time and waits. Every wait already takes a context, so that is where a test puts a clock
// of its own, with which a timeout of minutes passes at once.
package clock

import (
	"context"
	"time"
)

// Clock is this machine's time. Several goroutines may use it.
type Clock interface {
	// Now never goes backwards.
	Now() time.Time
	// Sleep returns nil once the duration has passed, or the context's cause as soon as that ends.
	Sleep(ctx context.Context, duration time.Duration) error
}

type contextKey struct{}

// With returns a context whose waits go by the given clock.
func With(ctx context.Context, clock Clock) context.Context {
	return context.WithValue(ctx, contextKey{}, clock)
}

// Now reads the context's clock.
func Now(ctx context.Context) time.Time { return of(ctx).Now() }

// Since returns the time that has passed on the context's clock.
func Since(ctx context.Context, start time.Time) time.Duration { return Now(ctx).Sub(start) }

// Sleep waits on the context's clock. If the context ends first, it returns the cause.
func Sleep(ctx context.Context, duration time.Duration) error { return of(ctx).Sleep(ctx, duration) }

func of(ctx context.Context) Clock {
	if clock, isSet := ctx.Value(contextKey{}).(Clock); isSet {
		return clock
	}
	return system{}
}

type system struct{}

func (system) Now() time.Time { return time.Now() }

func (system) Sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}
