package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"sqoop/internal/commit"
	"sqoop/internal/db"
	"sqoop/internal/hadoop/yarn"
	"sqoop/internal/wire"
)

// openCluster refuses what tasks on other machines could not do.
func (r *run) openCluster(ctx context.Context) (*yarn.Cluster, error) {
	switch target := r.sink.uri(); {
	case r.source.IsEmbedded():
		return nil, errors.New("the tasks of --engine yarn can't reach a database that is a file on this machine; use --engine local")
	case strings.HasPrefix(target, "file:"):
		return nil, fmt.Errorf("the tasks of --engine yarn can't write to %s, which is on this machine; name a directory on HDFS or S3", target)
	}
	return yarn.Open(ctx, yarn.Options{
		Conf:    r.Properties,
		User:    r.HadoopUser,
		BinDirs: r.YARN.BinDirs,
		Binary:  r.YARN.Binary,
		Log:     r.log.As("mapreduce.Job"),
	})
}

// runTasks has the cluster write the parts, and stages those of the attempts that MapReduce chose.
func (r *run) runTasks(ctx context.Context, p *plan, readers *readers, d delivery) (parts []*part, counters []string, err error) {
	o := r.newOrder(p, readers)
	if o.RemoteStaging, err = d.delegate(ctx); err != nil {
		return nil, nil, err
	}
	readers.closeSpare()
	if o.IsOneTask {
		readers.close() // its snapshot serves nobody now
	}
	job, err := r.newJob(o, p, readers)
	if err != nil {
		return nil, nil, err
	}
	outcome, err := r.cluster.Run(ctx, job)
	if err != nil {
		return nil, nil, err
	}
	var handovers []commit.Handover
	for _, encoded := range outcome.Results {
		result, err := wire.Unpack[taskResult](encoded)
		if err == nil && result.LostSnapshot {
			err = readers.loseSnapshot()
		}
		if err != nil {
			return nil, nil, err
		}
		handovers = append(handovers, result.Handover)
		if o.IsOneTask {
			p.countedRows = result.CountedRows
		}
		for _, written := range result.Parts {
			parts = append(parts, &part{written.Rows, written.Files, written.Losses, written.Took, written.CellBytes})
		}
	}
	return parts, outcome.Counters, d.adopt(handovers)
}

func (r *run) newOrder(p *plan, readers *readers) *order {
	o := &order{
		Statement:     p.statement,
		Predicates:    p.predicates,
		Columns:       p.columns,
		Mapped:        p.mapped,
		AsText:        p.asText,
		Format:        p.format,
		Layout:        p.layout,
		Cells:         p.cells,
		BaseName:      p.baseName,
		FileSize:      p.fileSize,
		Snapshot:      readers.snapshotName(),
		NeedsSnapshot: readers.required,
		Attempts:      r.settings.attempts,
	}
	o.IsOneTask = readers.snapshot != nil && o.Snapshot == ""
	if o.IsOneTask {
		o.Count = p.count
	}
	if r.MaxRowsPerSecond > 0 {
		o.MaxRowsPerSecond = max(r.MaxRowsPerSecond/int64(min(readers.limit, o.tasks())), 1)
	}
	return o
}

func (r *run) newJob(o *order, p *plan, readers *readers) (job yarn.Job, err error) {
	done := 0
	job = yarn.Job{
		Name:     cmp.Or(r.YARN.JobName, "sqoop "+r.login.Label),
		Tasks:    o.tasks(),
		AtOnce:   readers.limit,
		Writes:   o.RemoteStaging.Root,
		Files:    r.YARN.Files,
		Archives: r.YARN.Archives,
		Progress: func(state yarn.Progress) {
			r.newMapper(p, state.Part).progress(state.Rows, state.Done)
			if state.Done {
				done++
				r.log.As("mapreduce.Job").Infof(" map %d%% reduce 0%%", 100*done/len(p.predicates))
			}
		},
	}
	login := r.login
	if needy, ok := r.source.(db.TaskFiles); ok {
		files, properties := needy.TaskFiles()
		login.Properties = maps.Clone(login.Properties)
		job.TaskFiles = map[string]string{}
		maps.Copy(login.Properties, properties)
		for i, file := range files {
			job.TaskFiles[db.TaskFileName(i)] = file
		}
	}
	if job.Plan, err = wire.Pack(o); err == nil {
		job.Secret, err = wire.Pack(login)
	}
	return job, err
}
