package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"sqoop/importer"
	"sqoop/internal/args"
	"sqoop/internal/commit"
	"sqoop/internal/compare"
	"sqoop/internal/dryrun"
	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/merge"
	"sqoop/internal/storage"
	"sqoop/internal/storage/locate"
)

var verifyTool = tool{
	flags:      args.Verify,
	javaSource: "tool.VerifyTool",
	run:        runVerify,
	short:      "Compare an import's files with the database, or with other files, row by row",
	usage:      "sqoop verify IMPORT'S FLAGS [--key COLUMNS]\n  sqoop verify JOB [FLAGS]\n  sqoop verify --target-dir DIR --against DIR [--key COLUMNS]",
	examples: `
  sqoop verify --connect jdbc:mysql://db/shop --username etl -P --table orders --target-dir /data/orders
  sqoop verify orders
  sqoop verify --target-dir /data/orders --against /old/orders --columns id,total --key id`,
}

func runVerify(ctx context.Context, in *invocation) (err error) {
	if in.Has("dry-run") {
		return errors.New("verify changes nothing, so it has no --dry-run")
	}
	if in.Has("job") {
		var release func()
		if in, release, err = in.withSavedImport(); err != nil {
			return err
		}
		defer release()
	}
	var result compare.Result
	source := "the database"
	if in.Has("against") {
		source = in.Value("against")
		result, err = in.compareFiles(ctx)
	} else {
		result, err = in.compareDatabase(ctx)
	}
	if err == nil {
		err = in.log.CheckStrict()
	}
	if err != nil {
		return fmt.Errorf("Verify failed: %w", err) //nolint:staticcheck // like Sqoop's words for an import
	}
	in.report.Rows = result.ActualRows
	in.report.Comparison = &result
	printComparison(result, source)
	if differences := result.Differences(); differences > 0 {
		return fmt.Errorf("the files differ from %s in %s", source, english.Plural(int(differences), "row", ""))
	}
	return nil
}

// withSavedImport holds the job's lock, so that its files and its last value belong together.
func (in *invocation) withSavedImport() (_ *invocation, release func(), err error) {
	c := &jobCommand{invocation: in, name: in.Value("job")}
	if err := c.openStore(); err != nil {
		return nil, nil, err
	}
	defer c.store.Close()
	if release, err = c.store.Lock(c.name); err != nil {
		return nil, nil, c.explainMissing(err)
	}
	job, err := c.store.Get(c.name)
	if err == nil && job.Tool != args.Import.Name {
		err = fmt.Errorf("the job %s runs %s, and only an import can be verified", job.Name, job.Tool)
	}
	command := args.FromFlags(job.Flags, job.ConnectorArgs)
	own := in.Parsed
	command.Drop("report") // that is the import's
	command.Override(own)
	if err == nil {
		err = in.flags.Check(command)
	}
	if err == nil {
		in, err = in.invoke(in.flags, command)
	}
	if err != nil {
		release()
		return nil, nil, c.explainMissing(err)
	}
	in.job, in.report.Job = &jobRun{Job: job, typedPassword: own.Has("password")}, job.Name
	return in, release, nil
}

func (in *invocation) compareDatabase(ctx context.Context) (compare.Result, error) {
	config, err := in.readyImportConfig(ctx)
	if err != nil {
		return compare.Result{}, err
	}
	display := in.showProgress()
	defer display.close()
	config.Progress = display.update
	if in.job != nil && in.job.Tool == args.Import.Name {
		config.Job = in.job.forImporter()
	}
	return importer.Verify(ctx, config, in.List("key"))
}

func (in *invocation) compareFiles(ctx context.Context) (result compare.Result, err error) {
	target := in.Value("target-dir")
	if target == "" && in.Has("table") && !in.usesHive() {
		target = strings.TrimSuffix(cmp.Or(in.Value("warehouse-dir"), "."), "/") + "/" + path.Clean(in.Value("table"))
	}
	if target == "" || in.usesHive() {
		return result, errors.New("--against compares two directories; name the other with --target-dir, and drop any Hive flags")
	}
	described, err := in.mergeRecord()
	in.logWarnings()
	if err != nil {
		return result, err
	}
	locator := locate.New(ctx, in.hadoopClient())
	defer locator.Close()
	var files [2][]compare.File
	var specs [2]format.Spec
	for side, dir := range map[compare.Side]string{compare.Expected: in.Value("against"), compare.Actual: target} {
		if files[side], specs[side], err = in.openDataSet(ctx, locator, dir, described); err != nil {
			return result, err
		}
	}
	key := in.List("key")
	if len(key) == 0 && len(specs[0].Fields)+len(specs[1].Fields) > 0 {
		key = in.List("merge-key")
	}
	for _, name := range in.List("columns") {
		if field.Find(slices.Concat(specs[0].Fields, specs[1].Fields), name) < 0 {
			return result, fmt.Errorf("--columns names %s, which neither data set has", name)
		}
	}
	comparison, err := compare.New(in.withComparedFields(specs), specs[compare.Actual], key)
	if err != nil {
		return result, err
	}
	defer comparison.Close()
	for side := range files {
		if err := comparison.AddFiles(ctx, compare.Side(side), files[side], specs[side]); err != nil {
			return result, err
		}
	}
	return comparison.Conclude(ctx)
}

// withComparedFields gives the expected side the fields of both, or only those of --columns.
func (in *invocation) withComparedFields(specs [2]format.Spec) format.Spec {
	expected := specs[compare.Expected]
	if expected.Kind == format.Text {
		return expected
	}
	expected.Fields = slices.Clone(expected.Fields)
	for _, f := range specs[compare.Actual].Fields {
		if field.Find(expected.Fields, f.Source.Name) < 0 {
			expected.Fields = append(expected.Fields, f)
		}
	}
	if in.Has("columns") && specs[compare.Actual].Kind != format.Text {
		expected.Fields = slices.DeleteFunc(expected.Fields, func(f field.Field) bool {
			return !slices.ContainsFunc(in.List("columns"), func(name string) bool { return field.Find([]field.Field{f}, name) == 0 })
		})
	}
	return expected
}

func (in *invocation) openDataSet(ctx context.Context, locator *locate.Locator, dir string, described merge.Record) (files []compare.File, spec format.Spec, err error) {
	at, err := locator.Locate(dir)
	if err != nil {
		return nil, spec, err
	}
	listed, err := commit.ListData(at)
	if err != nil {
		return nil, spec, err
	}
	in.log.Warn(storage.Doubts(listed)...)
	for _, file := range listed {
		files = append(files, compare.File{DataFile: file})
	}
	spec = format.Spec{Kind: format.Text, Schema: field.Schema{Fields: field.AsTheyAre(described.Columns)}, Text: described.Text}
	if spec.Unlabelled, err = field.ParseCalendar(in.conf.String(field.CalendarProperty, "")); err != nil {
		return nil, spec, err
	}
	if spec.Zone, err = in.conf.MapperZone(in.localZone()); err == nil {
		spec, err = compare.Describe(ctx, files, spec)
	}
	if err == nil && spec.Kind == format.Sequence {
		spec.Fields, err = described.SequenceFields()
	}
	return files, spec, err
}

func printComparison(r compare.Result, source string) {
	fmt.Printf("Rows in %s: %d\nRows in the files: %d\n", source, r.ExpectedRows+r.PendingRows, r.ActualRows)
	if r.PendingRows > 0 {
		fmt.Printf("Rows left for the job's next run: %d\n", r.PendingRows)
	}
	if r.Differences() == 0 {
		fmt.Println("No differences.")
		return
	}
	rows := [][]string{{"DIFFERENCE", "ROWS", "EXAMPLES (" + cmp.Or(strings.Join(r.Key, ","), "whole rows") + ")"}}
	for i, finding := range []compare.Finding{r.Missing, r.Extra, r.Changed, r.Duplicated} {
		rows = append(rows, []string{[]string{"missing", "extra", "changed", "duplicated"}[i], fmt.Sprint(finding.Rows), strings.Join(finding.Examples, "; ")})
	}
	fmt.Println(strings.Join(dryrun.Align(rows), "\n"))
	if r.BrokenLines > 0 {
		fmt.Printf("Line breaks in values make %s more than there are rows, which readers will misread.\n", english.Plural(int(r.BrokenLines), "line", ""))
	}
	if len(r.Key) == 0 && r.Missing.Rows+r.PendingRows > 0 && r.Extra.Rows > 0 {
		fmt.Println("Without --key, a changed row's old version counts as extra, and its new one as missing or left for the next run.")
	}
}
