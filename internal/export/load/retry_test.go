package load

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"testing"
	"time"

	"sqoop/internal/clock/clocktest"
	"sqoop/internal/db"
	"sqoop/internal/logline"
)

func TestWhenAnExportStartsAgain(t *testing.T) {
	lost := db.ErrConnectionLost
	conflict := db.AsLockConflict(errors.New("deadlock"), true)
	refused := errors.New("a row was refused")
	first := limits{mappers: 4}
	afterLoss := limits{mappers: 4, lockTimeout: time.Minute}
	alone := limits{mappers: 1, lockTimeout: 10 * time.Minute}
	for _, c := range []struct {
		name   string
		target db.Target
		// outcomes are those of the attempts, and the last is the export's.
		outcomes   []error
		hasWritten bool
		wantLimits []limits
		wantPauses []time.Duration
	}{
		{name: "success", outcomes: []error{nil}, wantLimits: []limits{first}},
		{name: "a refusal", outcomes: []error{refused}, wantLimits: []limits{first}},
		{name: "a conflict", outcomes: []error{conflict, nil}, wantLimits: []limits{first, alone}},
		{name: "a conflict of one mapper", outcomes: []error{conflict, conflict}, wantLimits: []limits{first, alone}},
		{
			name:       "lost connections",
			outcomes:   []error{lost, lost, lost},
			wantLimits: []limits{first, afterLoss, afterLoss},
			wantPauses: []time.Duration{time.Second, 2 * time.Second},
		},
		{
			name:       "a conflict after a loss",
			outcomes:   []error{lost, conflict, nil},
			wantLimits: []limits{first, afterLoss, {mappers: 1, lockTimeout: time.Minute}},
			wantPauses: []time.Duration{time.Second},
		},
		{name: "a loss after a commit", outcomes: []error{lost}, hasWritten: true, wantLimits: []limits{first}},
		{name: "a conflict after a commit", outcomes: []error{conflict}, hasWritten: true, wantLimits: []limits{first}},
		{name: "a loss in a procedure", target: db.Target{IsProcedure: true}, outcomes: []error{lost}, wantLimits: []limits{first}},
		{name: "a loss in a view", target: db.Target{IsView: true}, outcomes: []error{lost}, wantLimits: []limits{first}},
	} {
		t.Run(c.name, func(t *testing.T) {
			ctx, testClock := clocktest.New(t.Context(), time.Time{})
			handler := &logline.Handler{}
			handler.Redirect(io.Discard)
			policy := &retryPolicy{target: &c.target, limits: first, log: logline.From(slog.New(handler), "test")}
			var tried []limits
			err := policy.run(ctx, func(bounds limits) (bool, error) {
				if len(tried) == len(c.outcomes) {
					t.Fatalf("tried again after %v", tried)
				}
				tried = append(tried, bounds)
				return !c.hasWritten, c.outcomes[len(tried)-1]
			})
			if !errors.Is(err, c.outcomes[len(c.outcomes)-1]) || !slices.Equal(tried, c.wantLimits) {
				t.Errorf("got %v after %v", err, tried)
			}
			if warnings := handler.Warnings(); len(warnings) != len(tried)-1 {
				t.Errorf("logged %v", warnings)
			}
			isWithinJitter := func(got, want time.Duration) bool { return got >= want && got <= want+want/10 }
			if !slices.EqualFunc(testClock.Sleeps(), c.wantPauses, isWithinJitter) {
				t.Errorf("paused for %v", testClock.Sleeps())
			}
		})
	}
}

func TestAnInterruptedExportDoesNotStartAgain(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	policy := &retryPolicy{target: &db.Target{}, limits: limits{mappers: 4}}
	attempts := 0
	err := policy.run(ctx, func(limits) (bool, error) {
		attempts++
		cancel()
		return true, db.ErrConnectionLost
	})
	if attempts != 1 || !errors.Is(err, db.ErrConnectionLost) {
		t.Errorf("got %v after %d attempts", err, attempts)
	}
}
