package onyarn

import (
	"context"
	"fmt"
	"log/slog"

	"sqoop/internal/env"
	"sqoop/internal/hadoop/yarn"
	"sqoop/internal/logline"
	"sqoop/internal/pipeline"
	"sqoop/internal/throttle"
	"sqoop/internal/wire"
)

// Serve makes this process one attempt at a task. variables and setenv are those of yarn.Serve.
func Serve(ctx context.Context, variables env.Env, setenv func(name, value string) error, log *slog.Logger) error {
	return yarn.Serve(ctx, variables, setenv, func(ctx context.Context, task *yarn.Task) ([]byte, error) {
		return attempt(ctx, task, logline.From(log, "mapreduce.Mapper"))
	})
}

// attempt returns the task's report. MapReduce makes the next attempt, if there is one.
func attempt(ctx context.Context, task *yarn.Task, log logline.Logger) ([]byte, error) {
	order, err := wire.Unpack[order](task.Plan)
	if err != nil {
		return nil, err
	}
	report, err := order.carryOut(ctx, task, log)
	if pipeline.IsRetryable(err) {
		retryable := &yarn.RetryableError{Err: err}
		if failures := task.Retries + 1; failures < order.Attempts {
			retryable.Pause = pipeline.Backoff.After(failures)
		}
		return nil, retryable
	}
	if err != nil {
		return nil, err
	}
	return wire.Pack(report)
}

func (o order) carryOut(ctx context.Context, task *yarn.Task, log logline.Logger) (report, error) {
	writers, err := o.Writers.Open(task.Attempt, task.Locator, log)
	if err != nil {
		return report{}, err
	}
	reader, err := o.Readers.Open(ctx, task.Secret, task.Env, log)
	if err != nil {
		return report{}, err
	}
	defer reader.Close()

	var done report
	limit := throttle.New(o.MaxRowsPerSecond)
	for split := task.Index; split < o.Splits; split += o.Tasks {
		mapper := pipeline.Mapper{
			Slot:     pipeline.Slot{Index: split, Of: o.Splits},
			Reader:   reader,
			Writers:  writers,
			Throttle: limit,
			Progress: func(rows int64, done bool) { task.Report(yarn.Progress{Part: split, Rows: rows, Done: done}) },
		}
		log.Infof("%s: %s", o.Names.Of(split), reader.Statement(split))
		result, err := mapper.Attempt(ctx)
		if err != nil {
			return report{}, fmt.Errorf("%s failed: %w", o.Names.Of(split), err)
		}
		done.Splits = append(done.Splits, result)
	}
	done.Source, err = reader.Report()
	if err != nil {
		return report{}, err
	}
	done.Target, err = writers.Report()
	return done, err
}
