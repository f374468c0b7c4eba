package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"sqoop/export"
	"sqoop/importer"
	"sqoop/internal/args"
	"sqoop/internal/record"
)

var exportTool = tool{
	flags:      args.Export,
	javaSource: "tool.ExportTool",
	check:      checkExport,
	run:        runExport,
	short:      "Export files or a Hive table into a database's table, all or nothing",
	usage:      "sqoop export --connect URL --table NAME (--export-dir PATH | --hcatalog-table NAME) [FLAGS] [-- CONNECTOR FLAGS]",
	examples: `
  sqoop export --connect jdbc:mysql://db/shop --username etl -P --table totals --export-dir /data/totals
  sqoop export --connect jdbc:postgresql://db/shop --username etl -P --table prices --export-dir file:///tmp/prices.csv \
      --skip-lines 1 --input-optionally-enclosed-by '"' --update-key id --update-mode allowinsert`,
}

func checkExport(_ context.Context, in *invocation) error {
	config, err := in.exportConfig()
	if err != nil {
		return err
	}
	return export.Check(config)
}

func runExport(ctx context.Context, in *invocation) error {
	config, err := in.exportConfig()
	err = cmp.Or(err, in.checkWarnings())
	if err == nil {
		err = in.staysLocal("an export runs on this machine, where its connections commit together or not at all")
	}
	if err == nil {
		config.Password, err = in.password(ctx)
	}
	if err != nil {
		return err
	}
	result, err := export.Run(ctx, config)
	if err != nil {
		return fmt.Errorf("Export failed: %w", err) //nolint:staticcheck // like Sqoop's words for an import
	}
	r := &in.report
	r.Target = cmp.Or(config.Table, config.Procedure)
	r.Rows = result.Rows
	r.Unmatched = result.Unmatched
	r.Bytes = result.Bytes
	r.Files = result.Files
	for _, rows := range result.MapperRows {
		r.Mappers = append(r.Mappers, share{Rows: rows})
	}
	return nil
}

func (in *invocation) exportConfig() (export.Config, error) {
	mode := strings.ToLower(cmp.Or(in.Value("update-mode"), "updateonly"))
	config := export.Config{
		URL:               in.Value("connect"),
		Username:          in.Value("username"),
		ConnectorArgs:     in.Rest,
		Dir:               in.Value("export-dir"),
		Table:             in.Value("table"),
		Procedure:         in.Value("call"),
		Columns:           in.List("columns"),
		UpdateKey:         in.List("update-key"),
		AllowInsert:       mode == "allowinsert",
		StagingTable:      in.Value("staging-table"),
		ClearStagingTable: in.Has("clear-staging-table"),
		Properties:        in.conf,
		HadoopUser:        hadoopUser(),
		Zone:              in.localZone(),
		Log:               in.logger,
		Name:              in.setting("mapreduce-job-name"),
		DryRun:            in.dryRun(),
	}
	if in.job != nil {
		config.Name = cmp.Or(config.Name, in.job.Name)
	}
	var errs [8]error
	var validation importer.Validation
	config.Mappers, errs[0] = in.mappers()
	config.URLParams, errs[1] = in.urlParams()
	config.Hive, errs[2] = in.hiveConfig()
	config.MaxRowsPerSecond, errs[7] = in.rowLimit()
	config.ExactTypes, errs[4] = in.switchedOn("exact-types")
	errs[3] = in.describeInput(&config)
	validation, errs[5] = in.validation()
	config.Validate = validation == importer.ValidateOrFail
	if mode != "updateonly" && mode != "allowinsert" {
		errs[6] = errors.New("--update-mode must be updateonly or allowinsert")
	}
	return config, errors.Join(errs[:]...)
}

// describeInput takes the text's delimiters from the jar, or else from the flags.
func (in *invocation) describeInput(config *export.Config) error {
	written, writtenErr := in.textFormat()
	t, textErr := in.inputText(written)
	lines, linesErr := in.Int("skip-lines")
	if in.Has("jar-file") {
		r, err := in.recordOfJar()
		if err != nil {
			return err
		}
		t = textOfJar(*cmp.Or(r.Input, &r.Text))
		config.ExactTypes = config.ExactTypes || r.ExactTypes
		if len(config.Columns) == 0 && config.Procedure == "" {
			config.Columns = record.Names(r.Columns)
		}
	}
	config.Text = export.Text{
		FieldsTerminatedBy: t.FieldsTerminatedBy,
		LinesTerminatedBy:  t.LinesTerminatedBy,
		EnclosedBy:         t.EnclosedBy,
		EscapedBy:          t.EscapedBy,
		NullString:         t.NullString,
		NullNonString:      t.NullNonString,
		SkipLines:          int(lines),
	}
	return cmp.Or(writtenErr, textErr, linesErr)
}

// inputText lets each of an import's flags stand in for its missing --input- twin.
func (in *invocation) inputText(written importer.Text) (t importer.Text, err error) {
	t = written
	t.NullString, t.NullNonString = cmp.Or(in.JavaString("input-null-string"), t.NullString), cmp.Or(in.JavaString("input-null-non-string"), t.NullNonString)
	for _, delimiter := range []struct {
		flag string
		into *string
	}{
		{"input-fields-terminated-by", &t.FieldsTerminatedBy}, {"input-lines-terminated-by", &t.LinesTerminatedBy}, {"input-escaped-by", &t.EscapedBy},
		{"input-optionally-enclosed-by", &t.EnclosedBy}, {"input-enclosed-by", &t.EnclosedBy},
	} {
		if in.Has(delimiter.flag) && err == nil {
			*delimiter.into, err = in.Char(delimiter.flag)
		}
	}
	t.EnclosedBy, t.EscapedBy = strings.Trim(t.EnclosedBy, "\x00"), strings.Trim(t.EscapedBy, "\x00")
	return t, err
}
