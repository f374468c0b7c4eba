package importer

import (
	"context"
	"errors"
	"strings"

	"sqoop/hive"
	"sqoop/internal/commit"
	"sqoop/internal/dryrun"
	"sqoop/internal/env"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/storage"
	"sqoop/internal/storage/locate"
	"sqoop/internal/warning"
)

// table is the sink of an import into Hive.
type table struct {
	*run
	load    *hive.Load
	locator *locate.Locator
	options commit.Options
}

// CreateHiveTable creates the table that an import with this Config would, and imports nothing.
func CreateHiveTable(ctx context.Context, config Config) error {
	if config.Hive == nil {
		return errors.New("the Config names no Hive table")
	}
	config.Mappers = 1
	r, err := newRun(config, "create-hive-table")
	if err != nil {
		return err
	}
	locator := locate.New(ctx, hadoopconf.Client{Conf: r.Properties, User: r.HadoopUser, Env: env.OrProcess(r.Environ)})
	defer locator.Close()
	t := &table{run: r, locator: locator}
	if err := t.open(ctx); err != nil {
		return err
	}
	defer t.close()
	defer r.source.Close()
	conn, err := r.source.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	s, err := r.describe(ctx, conn)
	if err == nil {
		err = t.shape(ctx, s)
	}
	if err == nil {
		err = r.log.CheckStrict()
	}
	if err == nil && r.DryRun != nil {
		var sheet dryrun.Sheet
		sheet.Factf("Table", "%s", t.load.Name())
		previewOutput(&sheet, s)
		return sheet.Print(r.DryRun)
	}
	if err == nil {
		err = t.load.Create(ctx)
	}
	if err == nil {
		r.log.As(hiveSource).Infof("The Hive table %s is ready.", t.load.Name())
	}
	return err
}

const hiveSource = "hive.HiveImport"

// checkTable refuses a job that could never run, if Hive can be asked. Its table may be made later.
func (r *run) checkTable(ctx context.Context) error {
	locator := locate.New(ctx, hadoopconf.Client{Conf: r.Properties, User: r.HadoopUser, Env: env.OrProcess(r.Environ)})
	defer locator.Close()
	t := &table{run: r, locator: locator}
	err := t.open(ctx)
	if err == nil {
		t.close()
	} else if !errors.Is(err, hive.ErrNotExactlyOnce) && ctx.Err() == nil {
		r.log.Warnf(warning.HiveUnchecked, "The job's Hive table will be checked when it runs: %v.", err)
		return nil
	}
	return err
}

func (r *run) openTable(ctx context.Context, locator *locate.Locator, options commit.Options) (fileSink, error) {
	t := &table{run: r, locator: locator, options: options}
	if err := t.open(ctx); err != nil {
		return nil, err
	}
	var err error
	t.options.NoSuccessMarker = true
	t.options.Mode = commit.Append
	if t.load.Dir() != "" {
		t.options.Target, err = locator.Locate(t.load.Dir())
	} else {
		// Nothing is published there. It only places the files that HiveServer2 reads, and those that a dead run left.
		t.options.Target, err = locator.Locate(t.scratchPath())
	}
	if err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *table) scratchPath() string {
	if t.Table == "" && t.TargetDir == "" {
		return asFileName(t.load.Name())
	}
	return t.targetPath()
}

// open also lets the table decide the format.
func (t *table) open(ctx context.Context) (err error) {
	request := hive.Request{
		Config:      *t.Hive,
		SourceTable: t.Table,
		Kind:        t.format.Kind,
		Merges:      t.merges,
		IsJournaled: t.Job != nil && t.Incremental != "",
		Properties:  t.Properties,
		User:        t.locator.User(),
		Log:         t.log.As(hiveSource),
	}
	if request.Overwrite && t.merges {
		request.Overwrite = false
		request.Log.Warnf(warning.NoEffect, "--hive-overwrite has no effect beside --merge-key: the table keeps every row whose key is not imported. "+
			"To replace all its rows, leave out --merge-key.")
	}
	if request.Location != "" {
		dir, err := t.locator.Locate(request.Location)
		if err != nil {
			return err
		}
		request.Location = dir.String()
	}
	if t.load, err = hive.Open(ctx, request); err != nil {
		return err
	}
	for name, kind := range formats {
		if kind == t.load.Kind && name != t.Format {
			t.Format = name
			err = t.chooseFormat()
		}
	}
	if err != nil {
		t.close()
	}
	return err
}

func (t *table) destination() commit.Options { return t.options }
func (t *table) uri() string                 { return t.options.Target.String() }
func (t *table) path() string                { return "hive:" + t.load.Name() }
func (t *table) describe() string            { return t.load.Describe() }
func (t *table) check() error                { return t.load.CheckMissing(t.locator) }
func (t *table) close()                      { t.load.Close() }

func (t *table) loaded(ctx context.Context) ([]hive.Partition, error) { return t.load.Loaded(ctx) }

func (t *table) shape(ctx context.Context, s *selection) (err error) {
	out := &s.output
	out.layout, err = t.load.Plan(ctx, hive.Source{Spec: out.format, Rules: t.rules, HasNulls: t.Text.NullString != nil || t.Text.NullNonString != nil})
	if err == nil {
		out.format = out.layout.Spec
	}
	return err
}

func (t *table) begin(ctx context.Context, j *journal) (delivery, error) {
	options := j.options()
	options.IsUnplaced = t.load.IsPartitioned() || t.load.Dir() == ""
	if t.Hive.Missing == hive.Recreate {
		// The commit fills a table that has yet to take the old one's place. So it proves nothing to a job, whose run can simply be repeated.
		options.IsUnplaced = true
		options.KeepReceipt = nil
	}
	run, err := commit.Begin(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(t.load.CheckMissing(t.locator), t.load.Recover(ctx, t.locator)); err != nil {
		run.Close()
		return nil, err
	}
	return &staging{t.run, t, run, j}, nil
}

func (t *table) dataDir(ctx context.Context) (storage.Location, error) {
	dir, err := t.load.DataDir(ctx)
	if dir == "" {
		return storage.Location{}, err
	}
	return t.locator.Locate(dir)
}

func (t *table) publish(ctx context.Context, staging commit.Run, files staged, isMerged bool) error {
	replaces := isMerged
	// Sqoop's own directory is only a stop on the way, unless a script has made it the table's.
	if t.DeleteTargetDir && (t.Table != "" || t.TargetDir != "") {
		deleted, err := t.locator.Locate(t.targetPath())
		if err != nil {
			return err
		}
		dir, err := t.dataDir(ctx)
		if err != nil {
			return err
		}
		replaces = dir.FS != nil && dir.String() == deleted.String()
	}
	err := t.load.Publish(ctx, hive.Delivery{Staging: staging, Files: files, Replaces: replaces, Locator: t.locator})
	if err == nil {
		t.log.As(hiveSource).Infof("Hive import complete.")
	}
	return err
}

func (r *run) partitionName() string {
	if r.Hive == nil {
		return ""
	}
	return strings.Join(r.Hive.PartitionValues, "/")
}
