// Package onyarn runs a batch's splits as the tasks of a MapReduce job. runner.go is the client's end, and task.go
// is what our own binary does on a node.
package onyarn

import (
	"cmp"
	"context"
	"errors"

	"sqoop/internal/hadoop/yarn"
	"sqoop/internal/pipeline"
	"sqoop/internal/wire"
)

// Runner is the pipeline.Runner whose mappers are tasks.
type Runner struct {
	Cluster *yarn.Cluster
	// JobName has a default.
	JobName string
	// Files and Archives are put in each task's working directory.
	Files, Archives []string
	// Attempts bounds those at each task.
	Attempts int
	// MaxRowsPerSecond, if positive, is shared out between the tasks that run at once.
	MaxRowsPerSecond int64
}

// order is the work as it travels to the tasks. It holds no secret.
type order struct {
	Readers pipeline.RemoteReaders
	Writers pipeline.RemoteWriters
	// Splits is their number.
	Splits int
	Names  pipeline.SplitNames
	// Tasks is their number. Each takes every split whose index leaves its own as the remainder.
	Tasks            int
	Attempts         int
	MaxRowsPerSecond int64
}

// report is what one attempt at a task returns.
type report struct {
	Splits         []pipeline.SplitResult
	Source, Target []byte
}

// Describe implements pipeline.Runner.
func (r Runner) Describe() string { return r.Cluster.Describe() }

// Run implements pipeline.Runner. Only the attempts that MapReduce chose become part of the transaction.
func (r Runner) Run(ctx context.Context, work pipeline.Work) (pipeline.Moved, error) {
	batch, canRead := work.Batch.(pipeline.PortableBatch)
	tx, canWrite := work.Tx.(pipeline.PortableTx)
	if !canRead || !canWrite {
		return pipeline.Moved{}, errors.New("the tasks of --engine yarn can't do this import; use --engine local")
	}
	target, err := tx.Export()
	if err != nil {
		return pipeline.Moved{}, err
	}
	source, err := batch.Export()
	if err != nil {
		return pipeline.Moved{}, err
	}
	job, err := r.newJob(work, source, target)
	if err != nil {
		return pipeline.Moved{}, err
	}
	outcome, err := r.Cluster.Run(ctx, job)
	if err != nil {
		return pipeline.Moved{}, err
	}

	moved := pipeline.Moved{Counters: outcome.Counters}
	var written [][]byte
	for _, encoded := range outcome.Results {
		report, err := wire.Unpack[report](encoded)
		if err != nil {
			return pipeline.Moved{}, err
		}
		if err := batch.Adopt(report.Source); err != nil {
			return pipeline.Moved{}, err
		}
		written = append(written, report.Target)
		moved.Splits = append(moved.Splits, report.Splits...)
	}
	return moved, tx.Adopt(written)
}

func (r Runner) newJob(work pipeline.Work, source pipeline.ExportedBatch, target pipeline.ExportedTx) (yarn.Job, error) {
	batch := work.Batch.Info()
	order := order{
		Readers:  source.Readers,
		Writers:  target.Writers,
		Splits:   len(batch.Splits),
		Names:    work.Names,
		Tasks:    len(batch.Splits),
		Attempts: r.Attempts,
	}
	if source.IsOneTask {
		order.Tasks = 1
	}
	if r.MaxRowsPerSecond > 0 {
		order.MaxRowsPerSecond = max(r.MaxRowsPerSecond/int64(min(batch.Width, order.Tasks)), 1)
	}
	plan, err := wire.Pack(order)
	if err != nil {
		return yarn.Job{}, err
	}

	done := 0
	showProgress := func(state yarn.Progress) {
		pipeline.ProgressOf(batch, state.Part, work.Progress)(state.Rows, state.Done)
		if state.Done {
			done++
			work.Log.As("mapreduce.Job").Infof(" map %d%% reduce 0%%", 100*done/len(batch.Splits))
		}
	}
	return yarn.Job{
		Name:      cmp.Or(r.JobName, "sqoop "+source.Label),
		Plan:      plan,
		Secret:    source.Secret,
		Tasks:     order.Tasks,
		AtOnce:    batch.Width,
		Writes:    target.Dir,
		Files:     r.Files,
		Archives:  r.Archives,
		TaskFiles: source.Files,
		Progress:  showProgress,
	}, nil
}
