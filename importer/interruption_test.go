package importer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"sqoop/internal/commit"
)

func TestTheTargetIsSaidToBeUnchangedOnlyWhenThatIsKnown(t *testing.T) {
	t.Parallel()
	ctx, signal := context.WithCancelCause(t.Context())
	signal(errors.New("stopped by a signal"))
	for failure, want := range map[error]bool{
		errors.New("the connection was closed"):                        true,
		publishError{errors.New("the metastore did not answer")}:       false,
		publishError{fmt.Errorf("half: %w", context.Cause(ctx))}:       false,
		fmt.Errorf("%w in its workspace: lost", commit.ErrUnrecovered): false,
		errSomeWritten: false,
	} {
		err := explainInterruption(ctx, failure)
		if got := strings.Contains(err.Error(), "as it was"); got != want || !want && !errors.Is(err, failure) {
			t.Errorf("%v became %v", failure, err)
		}
	}
}
