// Package fence lets the holder of a lock keep a run from committing once that lock is lost.
//
// The check travels in the context, since a saved job may run any tool, and the tools know nothing of the job store.
package fence

import "context"

type checkKey struct{}

// With returns a context in which Check calls check. Several goroutines may do so at once.
func With(ctx context.Context, check func() error) context.Context {
	return context.WithValue(ctx, checkKey{}, check)
}

// Check returns an error unless the run still holds its lock, if it has one. Call it just before a commit.
// It also works in a context that was made with context.WithoutCancel.
func Check(ctx context.Context) error {
	check, isFenced := ctx.Value(checkKey{}).(func() error)
	if !isFenced {
		return nil
	}
	return check()
}
