package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sqoop/internal/args"
	"sqoop/internal/commit"
	"sqoop/internal/dryrun"
	"sqoop/internal/fence"
	"sqoop/internal/format/codec"
	"sqoop/internal/merge"
	"sqoop/internal/storage"
	"sqoop/internal/storage/locate"
)

var mergeTool = tool{
	flags:      args.Merge,
	javaSource: "tool.MergeTool",
	check:      checkMerge,
	run:        runMerge,
	short:      "Merge two data sets into one that has the newest row for each key",
	usage:      "sqoop merge --new-data DIR --onto DIR --target-dir DIR --merge-key COLUMNS [FLAGS]",
	examples: `
  sqoop merge --new-data /data/today --onto /data/orders --target-dir /data/merged --merge-key id --jar-file bin/orders.jar
  sqoop merge --new-data new --onto old --target-dir merged --merge-key shop,id --columns shop,id,total --fields-terminated-by '\t'`,
}

func checkMerge(_ context.Context, in *invocation) error {
	for _, flag := range []string{"new-data", "onto", "target-dir", "merge-key"} {
		if !in.Has(flag) {
			return fmt.Errorf("--%s is required; see 'sqoop help merge'", flag)
		}
	}
	if len(in.List("merge-key")) == 0 {
		return errors.New("--merge-key names no column")
	}
	return nil
}

func runMerge(ctx context.Context, in *invocation) error {
	job := merge.Job{Keys: in.List("merge-key"), Properties: in.conf}
	var recordErr, codecErr, zoneErr error
	job.Zone, zoneErr = in.conf.MapperZone(in.localZone())
	job.Record, recordErr = in.mergeRecord()
	job.Codec, codecErr = in.mergeCodec()
	if err := cmp.Or(checkMerge(ctx, in), recordErr, codecErr, zoneErr, in.checkWarnings()); err != nil {
		return err
	}
	locator := locate.New(ctx, in.hadoopClient())
	defer locator.Close()
	result, err := in.mergeInto(ctx, locator, job)
	if errors.Is(err, commit.ErrExists) {
		err = fmt.Errorf("%w; name a new directory", err)
	}
	if err != nil {
		return fmt.Errorf("Merge failed: %w", err) //nolint:staticcheck // like Sqoop's words for an import
	}
	if in.Has("dry-run") {
		return nil
	}
	in.report.Rows = result.Rows
	in.report.Files = len(result.Files)
	for _, file := range result.Files {
		in.report.Bytes += file.Size
	}
	in.log.As("mapreduce.Job").Block("Counters: 2", "\tMap-Reduce Framework",
		fmt.Sprintf("\t\tMap input records=%d", result.Rows+result.Replaced), fmt.Sprintf("\t\tReduce output records=%d", result.Rows))
	in.log.As("mapreduce.MergeJob").Infof("%s", result)
	return nil
}

func (in *invocation) mergeInto(ctx context.Context, locator *locate.Locator, job merge.Job) (result merge.Result, err error) {
	for flag, files := range map[string]*[]storage.DataFile{"new-data": &job.New, "onto": &job.Old} {
		at, err := locator.Locate(in.Value(flag))
		if err == nil {
			*files, err = commit.ListData(at)
		}
		if err != nil {
			return result, fmt.Errorf("--%s: %w", flag, err)
		}
		in.log.Warn(storage.Doubts(*files)...)
	}
	options := commit.Options{Log: in.log.As("output.FileOutputCommitter")}
	marksSuccess, err := in.conf.Bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true)
	options.NoSuccessMarker = !marksSuccess
	if err == nil {
		options.Target, err = locator.Locate(in.Value("target-dir"))
	}
	if err != nil {
		return result, err
	}
	in.report.Target = options.Target.String()
	if in.Has("dry-run") {
		return result, in.printMergePlan(ctx, job, options)
	}
	staging, err := commit.Begin(ctx, options)
	if err != nil {
		return result, err
	}
	defer staging.Close()
	job.Dir = staging.Dir()
	if result, err = merge.Run(ctx, job); err != nil {
		return result, err
	}
	in.log.Warn(result.Warnings...)
	if err := in.log.CheckStrict(); err != nil {
		return result, err
	}
	if err := fence.Check(ctx); err != nil {
		return result, err
	}
	return result, staging.Publish(ctx, result.Files)
}

func (in *invocation) printMergePlan(ctx context.Context, job merge.Job, options commit.Options) error {
	spec, err := merge.Describe(ctx, job)
	if err != nil {
		return err
	}
	var sheet dryrun.Sheet
	sheet.Factf("Newer", "%s: %s", in.Value("new-data"), dryrun.SizeOf(job.New))
	sheet.Factf("Older", "%s: %s", in.Value("onto"), dryrun.SizeOf(job.Old))
	sheet.Factf("Key", "%s", strings.Join(job.Keys, ", "))
	sheet.Factf("Target", "%s", options.Target)
	sheet.Factf("Format", "%s", dryrun.Format(spec))
	rows := [][]string{{"COLUMN", "IN THE FILES"}}
	for _, f := range spec.Fields {
		rows = append(rows, []string{f.Source.Name, f.TypeName()})
	}
	sheet.Table("Columns", rows)
	_, refusal := commit.Check(options)
	return cmp.Or(sheet.Print(in.dryRun()), refusal)
}

// mergeRecord prefers --columns, so that a script can keep naming a jar that Sqoop made.
func (in *invocation) mergeRecord() (r merge.Record, err error) {
	if in.Has("jar-file") && !in.Has("columns") {
		r, err = in.readJar()
		if r.Unknown == nil {
			if i := slices.IndexFunc(args.DelimiterFlags(), in.Has); i >= 0 {
				err = fmt.Errorf("--jar-file gives the delimiters already; drop --%s, or use --columns in place of the jar", args.DelimiterFlags()[i])
			}
			return r, err
		}
	}
	t, err := in.textFormat()
	r.Columns = merge.NamedColumns(in.List("columns"))
	r.Text = textOptions(t)
	return r, cmp.Or(err, r.Text.Validate())
}

// mergeCodec returns nil to keep that of the new data.
func (in *invocation) mergeCodec() (*codec.Codec, error) {
	const property = "mapreduce.output.fileoutputformat.compress"
	name := in.Value("compression-codec")
	compresses, err := in.conf.Bool(property, false)
	if compresses {
		name = cmp.Or(name, in.conf.String(property+".codec", "deflate"))
	}
	if name == "" || err != nil {
		return nil, err
	}
	asked, err := codec.Parse(name)
	return &asked, err
}
