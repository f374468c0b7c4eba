package pipeline

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
)

type writeThroughSink struct {
	Sink
	WriteThrough
}

func (writeThroughSink) System() string { return "HBase" }

func TestTheTargetIsSaidToBeUnchangedOnlyWhenThatIsKnown(t *testing.T) {
	t.Parallel()
	errSignal := errors.New("stopped by a signal")
	ctx, signal := context.WithCancelCause(t.Context())
	signal(errSignal)
	for _, c := range []struct {
		sink        Sink
		outcome     Outcome
		failure     error
		isUnchanged bool
	}{
		{nil, Unchanged, errors.New("the connection was closed"), true},
		{nil, Unchanged, commitError{fmt.Errorf("while waiting for the lock: %w", errSignal)}, true},
		{nil, Unchanged, commitError{errors.New("the directory already exists")}, false},
		{nil, Unknown, commitError{errors.New("the metastore did not answer")}, false},
		{nil, Unknown, commitError{fmt.Errorf("half: %w", errSignal)}, false},
		{nil, Unchanged, RecoveryError{errors.New("cannot recover the interrupted run")}, false},
		{nil, Committed, errors.New("the second batch failed"), false},
		{writeThroughSink{}, Partial, errSignal, false},
		{writeThroughSink{}, Committed, errSignal, false},
	} {
		err := explain(ctx, c.sink, c.outcome, c.failure)
		if got := strings.Contains(err.Error(), "as it was"); got != c.isUnchanged || !got && !errors.Is(err, c.failure) {
			t.Errorf("%v became %v", c.failure, err)
		}
	}
}
