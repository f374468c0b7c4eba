package jobs

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"sqoop/importer"
	"sqoop/jobstore"
)

func hour(n int) time.Time { return time.Date(2024, 1, 1, n, 0, 0, 0, time.UTC) }

func TestHowARunEnds(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		result                Result
		failure               error
		wantFrom, wantOutcome string
	}{
		{result: Result{Rows: 5}, wantFrom: "4", wantOutcome: "ok"},
		{result: Result{Rows: 7, FirstValue: "2"}, wantFrom: "2", wantOutcome: "ok"},
		{failure: errors.New("Import failed: no\n\troute"), wantFrom: "4", wantOutcome: "failed: no route"},
		{failure: errors.New(strings.Repeat("x", 300)), wantFrom: "4", wantOutcome: "failed: " + strings.Repeat("x", 200)},
	} {
		job := jobstore.Job{LastValue: "4"}
		noteStart(&job, hour(1), "--append")
		job.LastValue = "9"
		noteEnd(&job, 2*time.Second, c.result, c.failure)
		want := []jobstore.Run{{
			Started:   hour(1),
			Seconds:   2,
			Rows:      c.result.Rows,
			From:      c.wantFrom,
			To:        "9",
			Outcome:   c.wantOutcome,
			Overrides: "--append",
		}}
		if !reflect.DeepEqual(job.History, want) {
			t.Errorf("got  %+v\nwant %+v", job.History, want)
		}
	}
}

func TestARecoveredCommitGoesToTheKilledRunThatMadeIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		committed time.Time
		want      string
	}{
		{committed: hour(0), want: "killed, killed, ok"},
		{committed: hour(2), want: "killed after its commit, killed, ok"},
		{committed: hour(4), want: "killed, killed after its commit, ok"},
	} {
		var job jobstore.Job
		for _, started := range []time.Time{hour(1), hour(3), hour(5)} {
			noteStart(&job, started, "")
		}
		noteEnd(&job, time.Second, Result{Recovered: &importer.Recovered{At: c.committed, Rows: 5, LastValue: "9"}}, nil)
		var outcomes []string
		for _, run := range job.History {
			outcomes = append(outcomes, run.Outcome)
			isCredited := run.Rows == 5 && run.To == "9"
			if isCredited != (run.Outcome == killedAfterCommit) {
				t.Errorf("a commit at %v left %+v", c.committed, run)
			}
		}
		if got := strings.Join(outcomes, ", "); got != c.want {
			t.Errorf("a commit at %v gave %q, want %q", c.committed, got, c.want)
		}
	}
}

func TestOnlyRunsThatMovedTheLastValueCanBeRepeated(t *testing.T) {
	t.Parallel()
	first := jobstore.Run{To: "4", Outcome: succeeded}
	for name, c := range map[string]struct {
		run  jobstore.Run
		want bool
	}{
		"new rows":    {run: jobstore.Run{From: "4", To: "9", Outcome: succeeded}, want: true},
		"no new rows": {run: jobstore.Run{From: "4", To: "4", Outcome: succeeded}},
		"a repeat":    {run: jobstore.Run{From: "1", To: "4", Outcome: succeeded}},
		"a backfill":  {run: jobstore.Run{From: "1", To: "9", Outcome: succeeded, Overrides: keepLastValue + " --last-value 1"}},
		"a failure":   {run: jobstore.Run{From: "4", To: "9", Outcome: "failed: no route"}},
	} {
		runs := pastRuns([]jobstore.Run{first, c.run})
		if isListed := len(runs) == 2; isListed != c.want || runs[0].To != "4" {
			t.Errorf("%s: %+v", name, runs)
		}
	}
}
