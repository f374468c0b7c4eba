package importer

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"sqoop/hive"
	"sqoop/internal/commit"
	"sqoop/internal/db"
	"sqoop/internal/format"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/hadoop/hbase"
	"sqoop/internal/hadoop/yarn"
	"sqoop/internal/logline"
	"sqoop/internal/record"
	"sqoop/internal/throttle"
	"sqoop/internal/wire"
)

// order is a plan as it travels to the tasks. It holds no secret.
type order struct {
	Statement       statement
	Predicates      []string
	Columns, Mapped []record.Column
	AsText          []bool
	Format          format.Spec
	Layout          *hive.Layout
	Cells           *cellLayout
	BaseName        string
	FileSize        int64

	// Snapshot, if set, is the one to join.
	Snapshot      string
	NeedsSnapshot bool
	// IsOneTask has one task write all parts in a snapshot of its own, and run Count there if that is set.
	IsOneTask bool
	Count     string

	RemoteStaging    commit.RemoteStaging
	MaxRowsPerSecond int64
	Attempts         int
}

func (o *order) tasks() int {
	if o.IsOneTask {
		return 1
	}
	return len(o.Predicates)
}

func (o *order) plan() *plan {
	return &plan{
		statement:  o.Statement,
		predicates: o.Predicates,
		columns:    o.Columns,
		baseName:   o.BaseName,
		fileSize:   o.FileSize,
		output:     output{o.Format, o.AsText, o.Mapped, o.Layout, o.Cells},
	}
}

// taskResult is what an attempt returns.
type taskResult struct {
	Parts        []writtenPart
	Handover     commit.Handover
	CountedRows  int64
	LostSnapshot bool
}

type writtenPart struct {
	Rows      int64
	Files     staged
	Losses    record.LossCounter
	Took      time.Duration
	CellBytes int64
}

// RunTask is the work of the sqoop binary on a node of a cluster. No other program has a use for it.
func RunTask(ctx context.Context, log *slog.Logger) error {
	return yarn.Serve(ctx, os.Environ(), os.Setenv, func(ctx context.Context, task *yarn.Task) ([]byte, error) {
		o, err := wire.Unpack[*order](task.Plan)
		if err != nil {
			return nil, err
		}
		result, err := o.carryOut(ctx, task, logline.From(log, "mapreduce.Mapper"))
		if err != nil && isRetryable(err) {
			passing := &yarn.RetryableError{Err: err}
			if task.Retries+1 < o.Attempts {
				passing.Pause = pauseAfter(task.Retries + 1)
			}
			return nil, passing
		} else if err != nil {
			return nil, err
		}
		return wire.Pack(result)
	})
}

func (o *order) carryOut(ctx context.Context, task *yarn.Task, log logline.Logger) (result taskResult, err error) {
	outlet, handOver, err := o.openOutlet(task, log)
	if err != nil {
		return result, err
	}
	readers, err := o.openReaders(ctx, task, log)
	if err != nil {
		return result, err
	}
	defer readers.source.Close()
	defer readers.close()
	conn, err := readers.take(ctx)
	if err != nil {
		return result, err
	}
	defer conn.Close()
	if o.Count != "" {
		if result.CountedRows, err = count(ctx, conn, o.Count); err != nil {
			return result, err
		}
	}
	p := o.plan()
	limit := throttle.New(o.MaxRowsPerSecond)
	for index := task.Index; index < len(o.Predicates); index += o.tasks() {
		progress := func(rows int64, done bool) { task.Report(yarn.Progress{Part: index, Rows: rows, Done: done}) }
		m := &mapper{plan: p, index: index, outlet: outlet, progress: progress, throttle: limit}
		started := time.Now()
		log.Infof("%s: %s", m.fileName(index), m.sql())
		if err := m.attempt(ctx, conn); err != nil {
			return result, fmt.Errorf("%s failed: %w", m.fileName(index), err)
		}
		result.Parts = append(result.Parts, writtenPart{m.part.rows, m.part.files, m.part.losses, time.Since(started), m.part.cellBytes})
	}
	result.Handover = handOver()
	result.LostSnapshot = readers.lost
	return result, nil
}

func (o *order) openOutlet(task *yarn.Task, log logline.Logger) (_ outlet, handOver func() commit.Handover, err error) {
	if o.Cells != nil {
		client, err := hbase.New(hadoopconf.Client{Conf: o.Cells.Properties, User: o.Cells.User}, log)
		return cellOutlet{client}, func() commit.Handover { return commit.Handover{} }, err
	}
	root, err := task.Locator.Locate(o.RemoteStaging.Root)
	if err != nil {
		return nil, nil, err
	}
	dir, handOver, err := o.RemoteStaging.Attempt(root, task.Attempt)
	if err != nil {
		return nil, nil, fmt.Errorf("cannot write to the staging directory: %w", err)
	}
	return fileOutlet{dir}, handOver, nil
}

// openReaders puts the task in the moment that the client asked for.
func (o *order) openReaders(ctx context.Context, task *yarn.Task, log logline.Logger) (*readers, error) {
	login, err := wire.Unpack[login](task.Secret)
	if err != nil {
		return nil, err
	}
	r := &readers{log: log, required: o.NeedsSnapshot}
	if r.source, err = login.open(o.Format.Zone, log); err != nil {
		return nil, err
	}
	all := o.Statement.with(everything)
	switch {
	case o.Snapshot != "":
		r.snapshot = &db.Readers[db.Conn]{Later: func(ctx context.Context) (db.Conn, error) {
			return r.source.(db.SnapshotJoiner).Join(ctx, o.Snapshot, all)
		}}
	case o.IsOneTask:
		if r.holder, err = r.source.Connect(ctx); err != nil {
			return nil, err
		}
		if r.snapshot, err = r.holder.OpenSnapshot(ctx, db.SnapshotRequest{SQL: all, Readers: 1}); err != nil {
			r.holder.Close()
		}
	}
	return r, err
}
