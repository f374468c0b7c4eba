package importer

import (
	"context"
	"errors"
	"fmt"

	"sqoop/hive"
	"sqoop/internal/commit"
	"sqoop/internal/storage"
	"sqoop/internal/storage/locate"
)

// sink is where an import's rows end up: a directory, a Hive table, or HBase.
type sink interface {
	// uri says where it is, and path what the command calls it.
	uri() string
	path() string
	// describe says what a run does to the sink, and check refuses what begin would. Neither changes anything.
	describe() string
	check() error
	// shape adapts the selection's output to the sink, or refuses it.
	shape(ctx context.Context, s *selection) error
	begin(ctx context.Context, j *journal) (delivery, error)
	close()
}

// delivery takes one run's rows to a sink.
type delivery interface {
	// outlet is for this process's mappers. Those of other processes go by delegate, and hand their work to adopt.
	outlet(ctx context.Context) (outlet, error)
	delegate(ctx context.Context) (commit.RemoteStaging, error)
	adopt(handovers []commit.Handover) error
	// finish makes the rows count, and advances the journal. It returns the number of files.
	finish(ctx context.Context, s *selection, total *part) (int, error)
	// explain adds to a failure what has become of the rows.
	explain(ctx context.Context, failure error) error
	end()
}

// fileSink is a sink whose rows are staged in files, and published all at once.
type fileSink interface {
	sink
	// destination says where the files are staged.
	destination() commit.Options
	// dataDir holds the rows that a merge starts from. It has no FS if there are none.
	dataDir(ctx context.Context) (storage.Location, error)
	// publish commits the staged files. They replace dataDir's if they are a merge's.
	publish(ctx context.Context, staging commit.Run, files staged, isMerged bool) error
	// loaded lists what earlier runs have published.
	loaded(ctx context.Context) ([]hive.Partition, error)
}

// staged holds files by their partition, which is "" unless the rows choose it.
type staged map[string][]commit.File

func (s staged) all() (files []commit.File) {
	for _, some := range s {
		files = append(files, some...)
	}
	return files
}

func (r *run) openSink(ctx context.Context, locator *locate.Locator) (sink, error) {
	if r.HBase != nil {
		return r.openFamily(ctx, locator.User())
	}
	return r.openFileSink(ctx, locator)
}

func (r *run) openFileSink(ctx context.Context, locator *locate.Locator) (fileSink, error) {
	options := commit.Options{NoSuccessMarker: !r.settings.successMarker, Log: r.log.As("output.FileOutputCommitter")}
	var err error
	if r.TemporaryRootDir != "" {
		if options.TempRoot, err = locator.Locate(r.TemporaryRootDir); err != nil {
			return nil, err
		}
	}
	if r.Hive != nil {
		return r.openTable(ctx, locator, options)
	}
	if options.Target, err = locator.Locate(r.targetPath()); err != nil {
		return nil, err
	}
	if r.Append {
		options.Mode = commit.Append
	} else if r.DeleteTargetDir || r.merges {
		options.Mode, err = commit.Replace, locator.CheckReplaceable(options.Target)
	}
	return &directory{r, options}, err
}

// directory is the sink of a plain import.
type directory struct {
	*run
	options commit.Options
}

func (d *directory) destination() commit.Options             { return d.options }
func (d *directory) uri() string                             { return d.options.Target.String() }
func (d *directory) path() string                            { return d.targetPath() }
func (d *directory) shape(context.Context, *selection) error { return nil }
func (d *directory) close()                                  {}

func (d *directory) dataDir(context.Context) (storage.Location, error) { return d.options.Target, nil }

func (d *directory) loaded(context.Context) ([]hive.Partition, error) {
	return []hive.Partition{{Dir: d.targetPath()}}, nil
}

func (d *directory) describe() string {
	effect := "is created"
	switch exists, err := commit.Check(d.options); {
	case err != nil:
		effect = "is refused"
	case exists && d.Append:
		effect = "gets more files"
	case exists && d.merges:
		effect = "is merged into"
	case exists:
		effect = "is replaced"
	}
	return fmt.Sprintf("%s, which %s", d.options.Target, effect)
}

func (d *directory) check() error {
	_, err := commit.Check(d.options)
	return d.explainRefusal(err)
}

func (d *directory) begin(ctx context.Context, j *journal) (delivery, error) {
	run, err := commit.Begin(ctx, j.options())
	return &staging{d.run, d, run, j}, d.explainRefusal(err)
}

func (d *directory) publish(ctx context.Context, staging commit.Run, files staged, _ bool) error {
	err := staging.Publish(ctx, files[""])
	if ctx.Err() != nil && errors.Is(err, context.Cause(ctx)) && !errors.Is(err, commit.ErrUnfinished) {
		return errUnchanged(ctx)
	}
	return d.explainRefusal(err)
}

// explainRefusal gives the remedy for a target that exists.
func (d *directory) explainRefusal(err error) error {
	switch {
	case !errors.Is(err, commit.ErrExists):
		return err
	case d.Incremental != "":
		return fmt.Errorf("--merge-key or --append is required when using --incremental lastmodified and the output directory exists. %w", err)
	default:
		return fmt.Errorf("%w; add --delete-target-dir to replace it, or --append to add to it", err)
	}
}
