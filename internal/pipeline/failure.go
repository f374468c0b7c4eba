package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
)

// commitError is a failure of the one step that changes the target.
type commitError struct{ error }

func (e commitError) Unwrap() error { return e.error }

// uncommitted is the outcome of a run that fails after its writers have begun.
func uncommitted(sink Sink) Outcome {
	if _, showsRows := sink.(WriteThrough); showsRows {
		return Partial
	}
	return Unchanged
}

// unwritten is the outcome of a run that fails between Begin and its first writer. After a signal the message speaks of
// the target, and must not call one unchanged that a WriteThrough may just have created.
func unwritten(ctx context.Context, sink Sink) Outcome {
	if ctx.Err() != nil {
		return uncommitted(sink)
	}
	return Unchanged
}

// explain adds to a run's failure what has become of the target.
func explain(ctx context.Context, sink Sink, outcome Outcome, err error) error {
	if err == nil {
		return nil
	}
	if sink, showsRows := sink.(WriteThrough); showsRows && outcome != Unchanged {
		return fmt.Errorf("%w; any rows that reached %s stay there", cmp.Or(context.Cause(ctx), err), sink.System())
	}
	if outcome != Unchanged {
		return err
	}
	// A commit may fail for a reason of its own while a signal arrives, and then its words stand.
	if _, wasCommitting := errors.AsType[commitError](err); wasCommitting && !errors.Is(err, context.Cause(ctx)) {
		return err
	}
	return ExplainInterruption(ctx, err)
}

// ExplainInterruption is for the error of a step that has not changed the target.
// If a signal has ended the context, it gives that as the cause, in place of whatever the signal broke.
func ExplainInterruption(ctx context.Context, err error) error {
	if _, wasRecovering := errors.AsType[RecoveryError](err); err == nil || ctx.Err() == nil || wasRecovering {
		return err
	}
	return fmt.Errorf("%w; the target is as it was", context.Cause(ctx))
}
