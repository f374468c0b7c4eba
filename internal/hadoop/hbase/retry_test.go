package hbase

import (
	"context"
	"errors"
	"testing"
	"time"

	"sqoop/internal/clock/clocktest"
	"sqoop/internal/hadoop/hadoopconf"
)

var errMoved = remoteError("org.apache.hadoop.hbase.exceptions.RegionMovedException", "moved\n\tat a.b", false)

func clientWithRetries(t *testing.T, retries string) *Client {
	t.Helper()
	c, err := newClient(hadoopconf.Conf{"hbase.client.retries.number": retries})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestRetriesGiveUpAfterHBasesPauses(t *testing.T) {
	ctx, clock := clocktest.New(t.Context(), time.Time{})
	err := clientWithRetries(t, "").retry(ctx, func() error { return errMoved })
	if err == nil || err.Error() != "HBase failed 16 times, the last with: RegionMovedException: moved" {
		t.Errorf("got %v", err)
	}
	// These are HConstants.RETRY_BACKOFF, whose last one repeats.
	factors := []time.Duration{1, 2, 3, 5, 10, 20, 40, 100, 100, 100, 100, 200, 200, 200, 200}
	sleeps := clock.Sleeps()
	if len(sleeps) != len(factors) {
		t.Fatalf("the pauses were %v", sleeps)
	}
	for i, factor := range factors {
		want := factor * 100 * time.Millisecond
		if sleeps[i] < want || sleeps[i] > want+want/10 {
			t.Errorf("pause %d was %v, want %v and up to a tenth more", i+1, sleeps[i], want)
		}
	}
}

func TestWhatEndsTheRetries(t *testing.T) {
	denied := remoteError("org.apache.hadoop.hbase.security.AccessDeniedException", "no", false)
	flagged := remoteError("org.example.OwnException", "no", true)
	for name, outcomes := range map[string][]error{
		"a success":                  {errMoved, nil},
		"the last retry":             {errMoved, errMoved, errMoved},
		"the last after progress":    {errMoved, errMoved, errProgress, errMoved, errMoved},
		"an exception that is final": {errMoved, denied},
		"the server's flag":          {flagged},
	} {
		ctx, _ := clocktest.New(t.Context(), time.Time{})
		calls := 0
		err := clientWithRetries(t, "2").retry(ctx, func() error {
			calls++
			return outcomes[min(calls, len(outcomes))-1]
		})
		if calls != len(outcomes) || !errors.Is(err, outcomes[len(outcomes)-1]) {
			t.Errorf("%s: got %v after %d calls", name, err, calls)
		}
	}
}

func TestACancelledRetryGivesTheCause(t *testing.T) {
	cause := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	err := clientWithRetries(t, "").retry(ctx, func() error {
		cancel(cause)
		return errMoved
	})
	if !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}
