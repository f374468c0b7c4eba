package db

import "context"

// SavepointStep is how SQL begins the statement for it.
type SavepointStep string

const (
	setSavepoint     SavepointStep = "SAVEPOINT"
	releaseSavepoint SavepointStep = "RELEASE SAVEPOINT"
	undoSavepoint    SavepointStep = "ROLLBACK TO SAVEPOINT"
)

// BySQL takes a savepoint's steps as statements.
func BySQL(ctx context.Context, l Loader) func(SavepointStep) error {
	return func(step SavepointStep) error { return l.Exec(ctx, string(step)+" batch") }
}

// ByReplacing is BySQL for a server on which a savepoint replaces the last one of its name, and so needs no release.
func ByReplacing(ctx context.Context, l Loader) func(SavepointStep) error {
	bySQL := BySQL(ctx, l)
	return func(step SavepointStep) error {
		if step == releaseSavepoint {
			return nil
		}
		return bySQL(step)
	}
}

// Traced loads a batch under a savepoint. If the server refuses it, halves are tried until one row is left.
// isFinal tells the errors that no single row causes.
func Traced(
	savepoint func(SavepointStep) error, rows Batch, load func(Batch) (Counts, error), isFinal func(error) bool,
) (Counts, error) {
	try := func(part Batch) (counts Counts, refusal, err error) {
		if err := savepoint(setSavepoint); err != nil {
			return counts, nil, err
		}
		counts, refusal = load(part)
		if refusal == nil {
			return counts, nil, savepoint(releaseSavepoint)
		}
		if isFinal(refusal) || savepoint(undoSavepoint) != nil {
			return counts, nil, refusal
		}
		return counts, refusal, nil
	}
	counts, refusal, err := try(rows)
	if refusal == nil {
		return counts, err
	}
	for low, high := 0, rows.Len(); low < high; {
		middle := low + (high-low+1)/2
		_, found, err := try(rows.Slice(low, middle))
		switch {
		case err != nil:
			return counts, refusal
		case found == nil:
			low = middle
		case middle-low == 1:
			return counts, &RowError{Row: low, Err: found}
		default:
			high = middle
		}
	}
	return counts, refusal
}
