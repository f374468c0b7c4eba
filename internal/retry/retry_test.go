package retry

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"sqoop/internal/clock/clocktest"
)

var errBusy = errors.New("busy")

func TestPausesGrowToTheLongestAndVary(t *testing.T) {
	ctx, clock := clocktest.New(t.Context(), time.Time{})
	backoff := Backoff{First: time.Second, Longest: 30 * time.Second, Factor: 4}
	work := func(attempt int) error {
		if attempt <= 5 {
			return errBusy
		}
		return nil
	}
	if err := Do(ctx, work, func(attempt int, _ error) Verdict { return Again(backoff.After(attempt)) }); err != nil {
		t.Fatal(err)
	}
	want := []time.Duration{time.Second, 4 * time.Second, 16 * time.Second, 30 * time.Second, 30 * time.Second}
	isNear := func(got, want time.Duration) bool { return got >= want && got <= want+want/10 }
	if got := clock.Sleeps(); !slices.EqualFunc(got, want, isNear) || slices.Equal(got, want) {
		t.Errorf("the pauses were %v; want a little more than %v", got, want)
	}
	if got := backoff.After(1_000); got != backoff.Longest {
		t.Errorf("after many failures the pause is %v", got)
	}
}

func TestAVerdictOrTheContextStopsTheAttempts(t *testing.T) {
	attempts := 0
	work := func(int) error {
		attempts++
		return errBusy
	}
	if err := Do(t.Context(), work, func(_ int, err error) Verdict { return Stop(err) }); !errors.Is(err, errBusy) || attempts != 1 {
		t.Errorf("Stop gave %v after %d attempts", err, attempts)
	}

	errSignal := errors.New("a signal")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(errSignal)
	if err := Do(ctx, work, func(int, error) Verdict { return Again(time.Hour) }); !errors.Is(err, errSignal) || attempts != 2 {
		t.Errorf("an ended context gave %v after %d attempts", err, attempts)
	}
}
