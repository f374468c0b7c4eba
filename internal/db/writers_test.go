package db_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"sqoop/internal/clock/clocktest"
	"sqoop/internal/db"
	"sqoop/internal/logline"
)

// wait is what became of one call of Await.
type wait struct {
	left   []db.Writer
	err    error
	length time.Duration
	pauses []time.Duration
	log    string
}

// await waits, on a clock of its own, for the writers that list gives for the time since the start.
func await(ctx context.Context, timeout time.Duration, list func(waited time.Duration) []db.Writer) wait {
	start := time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC)
	ctx, clock := clocktest.New(ctx, start)
	var lines bytes.Buffer
	handler := &logline.Handler{}
	handler.Redirect(&lines)
	waiter := db.NewWaiter(ctx, db.WaitRequest{Timeout: timeout, Log: logline.From(slog.New(handler), "test")})
	left, err := waiter.Await(ctx, func() ([]db.Writer, error) { return list(clock.Now().Sub(start)), nil })
	return wait{left: left, err: err, length: clock.Now().Sub(start), pauses: clock.Sleeps(), log: lines.String()}
}

// openUntil lists a writer for a time.
func openUntil(end time.Duration, writer db.Writer) func(time.Duration) []db.Writer {
	return func(waited time.Duration) []db.Writer {
		if waited >= end {
			return nil
		}
		return []db.Writer{writer}
	}
}

var (
	proven   = db.Writer{ID: "1", Description: "the writer", IsProven: true}
	likely   = db.Writer{ID: "2", Description: "the writer", IsLikely: true}
	unproven = db.Writer{ID: "3", Description: "the writer"}
)

func TestHowLongAWriterIsWaitedFor(t *testing.T) {
	const forEver = 1000 * time.Hour
	const timedOut = "rows may still be committed below the upper bound, since the writer outlasted the --settle-timeout of 10m0s; " +
		"nothing was imported, so run again when it has ended"
	for _, c := range []struct {
		name          string
		writer        db.Writer
		ends, timeout time.Duration
		wantLength    time.Duration
		wantLeft      int
		wantError     string
		wantLines     int
	}{
		{name: "none is open", writer: proven, timeout: time.Minute},
		{name: "a brief one is not logged", writer: proven, ends: time.Second / 2, timeout: time.Minute, wantLength: time.Second / 2},
		{name: "a long one is logged once", writer: proven, ends: time.Minute, timeout: time.Hour, wantLength: time.Minute, wantLines: 1},
		{
			name: "a proven one fails the run", writer: proven, ends: forEver, timeout: 10 * time.Minute,
			wantLength: 10 * time.Minute, wantError: timedOut, wantLines: 1,
		},
		{
			name: "a likely one gets the whole timeout", writer: likely, ends: forEver, timeout: 10 * time.Minute,
			wantLength: 10 * time.Minute, wantLeft: 1, wantLines: 1,
		},
		{
			name: "an unproven one gets five seconds", writer: unproven, ends: forEver, timeout: 10 * time.Minute,
			wantLength: 5 * time.Second, wantLeft: 1, wantLines: 1,
		},
		{name: "a shorter timeout bounds that", writer: unproven, ends: forEver, wantLeft: 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := await(t.Context(), c.timeout, openUntil(c.ends, c.writer))
			message := ""
			if got.err != nil {
				message = got.err.Error()
			}
			if message != c.wantError || len(got.left) != c.wantLeft {
				t.Errorf("left %v, with the error %q", got.left, message)
			}
			// The wait ends at the first poll after its time.
			if got.length < c.wantLength || got.length > c.wantLength+min(c.wantLength/4, time.Second) {
				t.Errorf("waited for %v, and not %v", got.length, c.wantLength)
			}
			const line = "INFO test: Waiting for the writer, so that no row is missed.\n"
			if strings.Count(got.log, line) != c.wantLines || strings.Count(got.log, "\n") != c.wantLines {
				t.Errorf("logged %q", got.log)
			}
		})
	}
}

func TestPollsSlowDownToOneASecond(t *testing.T) {
	pauses := await(t.Context(), time.Hour, openUntil(time.Minute, proven)).pauses
	if !slices.IsSorted(pauses) || pauses[0] != 5*time.Millisecond || pauses[len(pauses)-1] != time.Second {
		t.Errorf("paused for %v", pauses)
	}
}

func TestAWriterThatBeginsLaterIsNotWaitedFor(t *testing.T) {
	got := await(t.Context(), time.Hour, func(waited time.Duration) []db.Writer {
		if waited == 0 {
			return []db.Writer{proven}
		}
		return []db.Writer{{ID: "later", IsProven: true}}
	})
	if got.err != nil || len(got.left) > 0 || len(got.pauses) != 1 {
		t.Errorf("%+v", got)
	}
}

func TestAnInterruptEndsTheWait(t *testing.T) {
	interrupted := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(interrupted)
	if got := await(ctx, time.Hour, openUntil(time.Minute, proven)); !errors.Is(got.err, interrupted) {
		t.Errorf("%+v", got)
	}
}
