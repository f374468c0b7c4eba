package importer

import (
	"context"
	"errors"
	"fmt"

	"sqoop/internal/commit"
)

// publishError is a failure of the step that changes the target. Only that step knows what it left, so its words stand.
type publishError struct{ error }

func (e publishError) Unwrap() error { return e.error }

// explainInterruption replaces the error that a signal caused by the signal, if the target is known to be unchanged.
func explainInterruption(ctx context.Context, err error) error {
	if err == nil || ctx.Err() == nil {
		return err
	}
	_, wasPublishing := errors.AsType[publishError](err)
	if wasPublishing || errors.Is(err, commit.ErrUnrecovered) || errors.Is(err, errSomeWritten) {
		return err
	}
	return errUnchanged(ctx)
}

func errUnchanged(ctx context.Context) error {
	return fmt.Errorf("%w; the target is as it was", context.Cause(ctx))
}
