package storage

import (
	"context"
	"sync"
	"time"
)

// grace decides when the file systems of a cancelled run are cut off.
type grace struct {
	period time.Duration
	cutOff context.CancelFunc

	mu          sync.Mutex
	isCancelled bool
	holds       int
	countdown   *time.Timer
}

type graceKey struct{}

// WithGrace returns a context for file systems. It ends a period after the run's does, so that the run can clear up,
// but never during a Hold.
func WithGrace(run context.Context, period time.Duration) (context.Context, context.CancelFunc) {
	lasting, cutOff := context.WithCancel(context.WithoutCancel(run))
	g := &grace{period: period, cutOff: cutOff}
	stop := context.AfterFunc(run, func() {
		g.update(func() { g.isCancelled = true })
	})
	return context.WithValue(lasting, graceKey{}, g), func() {
		stop()
		cutOff()
	}
}

// Hold implements FS.Hold for a file system that was opened with ctx.
func Hold(ctx context.Context) (release func()) {
	g, ok := ctx.Value(graceKey{}).(*grace)
	if !ok {
		return func() {}
	}
	g.update(func() { g.holds++ })
	return sync.OnceFunc(func() {
		g.update(func() { g.holds-- })
	})
}

// update makes a change, and then stops the countdown or starts it afresh.
func (g *grace) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	if g.countdown != nil {
		g.countdown.Stop()
	}
	if g.isCancelled && g.holds == 0 {
		g.countdown = time.AfterFunc(g.period, g.cutOff)
	}
}
