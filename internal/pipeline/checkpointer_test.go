package pipeline

import (
	"context"
	"errors"
	"testing"
	"time"

	"sqoop/internal/checkpoint"
	"sqoop/internal/clock/clocktest"
	"sqoop/internal/logline"
)

// answeringSink gives one answer for any receipt.
type answeringSink struct {
	Sink
	isCommitted bool
	err         error
	hasForgot   bool
}

func (*answeringSink) Target() Target { return Target{Path: "out", URI: "file:/out"} }

func (s *answeringSink) Committed(context.Context, string, Receipt) (bool, error) {
	return s.isCommitted, s.err
}

func (s *answeringSink) Forget(string, Receipt) error {
	s.hasForgot = true
	return nil
}

var interruptedAt = time.Date(2024, 2, 29, 3, 0, 0, 0, time.UTC)

// interruptedJob has a run from 10 to 20 pending, and stores its checkpoint in saved.
func interruptedJob(t *testing.T, lastValue string, saved *checkpoint.Stored) *Job {
	t.Helper()
	loaded, err := checkpoint.Load("nightly", checkpoint.Stored{LastValue: lastValue}, func(stored checkpoint.Stored) error {
		*saved = stored
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	loaded.Pending = &checkpoint.Pending{From: "10", Command: "the same", At: interruptedAt}
	loaded.Pending.Reached.Shown = "20"
	return &Job{Checkpoint: loaded, Command: "the same"}
}

func TestWhatBecomesOfAPendingRun(t *testing.T) {
	errDown := errors.New("the target is down")
	for name, c := range map[string]struct {
		lastValue   string
		sink        answeringSink
		want        string
		isRecovered bool
	}{
		"it had committed":              {lastValue: "10", sink: answeringSink{isCommitted: true}, want: "20", isRecovered: true},
		"it had not":                    {lastValue: "10", want: "10"},
		"a user has set the last value": {lastValue: "5", sink: answeringSink{isCommitted: true}, want: "5"},
		"that helps if nobody can tell": {lastValue: "5", sink: answeringSink{err: errDown}, want: "5"},
	} {
		var saved checkpoint.Stored
		job := interruptedJob(t, c.lastValue, &saved)
		recovered, err := newCheckpointer(job, nil, &c.sink, logline.From(nil, "test")).resolvePending(t.Context())
		if err != nil || saved.LastValue != c.want || (recovered != nil) != c.isRecovered || job.Checkpoint.Pending != nil || !c.sink.hasForgot {
			t.Errorf("%s: saved %s with %s, recovered %v, %v", name, saved.LastValue, saved.Memo, recovered, err)
		}
	}

	var saved checkpoint.Stored
	sink := &answeringSink{err: errDown}
	_, err := newCheckpointer(interruptedJob(t, "10", &saved), nil, sink, logline.From(nil, "test")).resolvePending(t.Context())
	if !errors.Is(err, errDown) || saved.Memo != nil || sink.hasForgot {
		t.Errorf("without an answer: saved %s, %v", saved.Memo, err)
	}
}

func TestOnlyAPromptRunOfTheSameCommandIsARetry(t *testing.T) {
	for _, c := range []struct {
		command string
		later   time.Duration
		want    bool
	}{
		{"the same", 5 * time.Minute, true},
		{"the same", 24 * time.Hour, false},
		{"another", 5 * time.Minute, false},
	} {
		ctx, _ := clocktest.New(t.Context(), interruptedAt.Add(c.later))
		job := interruptedJob(t, "10", &checkpoint.Stored{})
		job.Command = c.command
		checkpointer := newCheckpointer(job, nil, &answeringSink{isCommitted: true}, logline.From(nil, "test"))
		recovered, err := checkpointer.resolvePending(ctx)
		if err != nil || checkpointer.isRepeatOf(ctx, recovered) != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
