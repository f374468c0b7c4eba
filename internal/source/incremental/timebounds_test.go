package incremental

import (
	"context"
	"slices"
	"testing"
	"time"

	"sqoop/internal/clock"
	"sqoop/internal/clock/clocktest"
	"sqoop/internal/db"
	"sqoop/internal/record"
)

func at(hour, minute int) time.Time { return time.Date(2024, 2, 29, hour, minute, 0, 0, time.UTC) }

func rowAt(stamp time.Time) *bound { return &bound{time: record.DateTimeOf(stamp)} }

func TestWhichClockStampsAColumnWithoutAZone(t *testing.T) {
	inTokyo := []time.Time{at(18, 0), at(9, 0)}
	inNewYork := []time.Time{at(4, 0), at(9, 0)}
	const session, utc = 0, 1
	for name, c := range map[string]struct {
		clocks []time.Time
		newest *bound
		want   int
	}{
		"no rows, so the earliest is safe":           {inTokyo, nil, utc},
		"no row is ahead of UTC":                     {inTokyo, rowAt(at(8, 59)), utc},
		"a writer's clock is a little fast":          {inTokyo, rowAt(at(9, 3)), utc},
		"a row is ahead of UTC":                      {inTokyo, rowAt(at(17, 0)), session},
		"the session's clock is the earliest":        {inNewYork, rowAt(at(3, 0)), session},
		"the session's clock may have been set back": {inNewYork, rowAt(at(4, 50)), session},
		"a row is far ahead of the session":          {inNewYork, rowAt(at(8, 59)), utc},
	} {
		if got := chooseClock(c.clocks, c.newest); got != c.want {
			t.Errorf("%s: chose the clock %d", name, got)
		}
	}
}

// serverInUTC shows the context's time.
type serverInUTC struct{ db.WriterWatcher }

func (serverInUTC) Now(ctx context.Context) (time.Time, error) { return clock.Now(ctx), nil }

func (serverInUTC) Offsets(context.Context, time.Time) ([]time.Duration, error) {
	return []time.Duration{0}, nil
}

func TestARunWaitsOutTheSecondOfTheNewestRow(t *testing.T) {
	now := at(9, 0).Add(300 * time.Millisecond)
	for name, c := range map[string]struct {
		newest, want time.Time
		waits        int
	}{
		"written this second": {newest: at(9, 0), want: at(9, 0).Add(time.Second), waits: 1},
		"written long ago":    {newest: at(8, 0), want: at(9, 0)},
		"far in the future":   {newest: at(9, 1), want: at(9, 0)},
	} {
		ctx, testClock := clocktest.New(t.Context(), now)
		b := &bounder{watcher: serverInUTC{}, checkSQL: db.CheckColumnSQL{Resolution: time.Second}}
		got, err := b.read(ctx, rowAt(c.newest))
		if err != nil || !got.stamp.Equal(c.want) || len(testClock.Sleeps()) != c.waits {
			t.Errorf("%s: read %v after the waits %v, %v", name, got.stamp, testClock.Sleeps(), err)
		}
	}
}

func TestDatesAsPeopleTypeThem(t *testing.T) {
	typed := []string{"2024/2/9", "2024.02.09 7:05:00", "20240209", "20240209235959", "2024-02-09T01:02:03Z", "yesterday"}
	want := []string{"2024-02-09", "2024-02-09 7:05:00", "2024-02-09", "2024-02-09 23:59:59", "2024-02-09T01:02:03Z", "yesterday"}
	var got []string
	for _, text := range typed {
		got = append(got, standardDate(text))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
