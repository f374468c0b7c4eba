package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sqoop/importer"
	"sqoop/internal/args"
	"sqoop/internal/warning"
)

var importTool = tool{
	flags:      args.Import,
	javaSource: "tool.ImportTool",
	check:      checkImport,
	run:        runImport,
	short:      "Import a table or a query into a directory, a Hive table or HBase",
	usage:      "sqoop import --connect URL (--table NAME | --query SQL) [FLAGS] [-- CONNECTOR FLAGS]",
	examples: `
  sqoop import --connect jdbc:mysql://db/shop --username etl -P --table orders --target-dir /data/orders
  sqoop import --connect jdbc:postgresql://db/shop --username etl --password-file /user/etl/password \
      --query 'SELECT * FROM orders WHERE total > 0 AND $CONDITIONS' --split-by id -m 8 --target-dir /data/paid
  sqoop import --connect jdbc:mysql://db/shop --username etl -P --table orders --hive-import --hive-table shop.orders`,
}

func checkImport(ctx context.Context, in *invocation) error {
	config, err := in.importConfig()
	if err != nil {
		return err
	}
	if err := importer.Check(ctx, config); err != nil {
		return err
	}
	in.checkMergeKey(ctx, config)
	return nil
}

// readyImportConfig also has the password.
func (in *invocation) readyImportConfig(ctx context.Context) (importer.Config, error) {
	config, err := in.importConfig()
	err = cmp.Or(err, in.checkWarnings())
	if err == nil {
		config.Password, err = in.password(ctx)
	}
	return config, err
}

func runImport(ctx context.Context, in *invocation) error {
	config, err := in.readyImportConfig(ctx)
	if err != nil {
		return err
	}
	display := in.showProgress()
	defer display.close()
	config.Progress = display.update
	if in.job != nil {
		config.Job = in.job.forImporter()
	}
	result, err := importer.Run(ctx, config)
	in.report.noteImport(result)
	in.report.FirstValue = result.FirstValue
	in.report.LastValue = result.LastValue
	in.report.recovered = result.Recovered
	if err != nil {
		return fmt.Errorf("Import failed: %w", err) //nolint:staticcheck // Sqoop's words
	}
	return nil
}

func (in *invocation) importConfig() (importer.Config, error) {
	config := importer.Config{
		URL:                  in.Value("connect"),
		Username:             in.Value("username"),
		ConnectorArgs:        in.Rest,
		Table:                in.Value("table"),
		Columns:              in.List("columns"),
		Where:                in.Value("where"),
		Query:                in.Value("query"),
		SplitBy:              strings.TrimSpace(in.Value("split-by")),
		BoundaryQuery:        strings.TrimSpace(in.Value("boundary-query")),
		SplitStrategy:        importer.SplitStrategy(in.setting("split-strategy")),
		AutoResetToOneMapper: in.Has("autoreset-to-one-mapper"),
		Consistency:          importer.Consistency(in.setting("consistency")),
		TargetDir:            in.Value("target-dir"),
		WarehouseDir:         in.Value("warehouse-dir"),
		TemporaryRootDir:     in.Value("temporary-rootdir"),
		Append:               in.Has("append"),
		DeleteTargetDir:      in.Has("delete-target-dir"),
		Direct:               in.Has("direct"),
		Incremental:          importer.IncrementalMode(strings.ToLower(in.Value("incremental"))),
		MergeKey:             in.List("merge-key"),
		CheckColumn:          strings.TrimSpace(in.Value("check-column")),
		LastValue:            in.Value("last-value"),
		BinDir:               in.Value("bindir"),
		Format:               in.format(),
		Compress:             in.Has("compress"),
		Codec:                in.Value("compression-codec"),
		ClassName:            in.Value("class-name"),
		PackageName:          in.Value("package-name"),
		OutDir:               cmp.Or(in.Value("outdir"), "."),
		Properties:           in.conf,
		HadoopUser:           hadoopUser(),
		Zone:                 in.localZone(),
		Log:                  in.logger,
		Name:                 in.setting("mapreduce-job-name"),
		DryRun:               in.dryRun(),
	}
	var errs [15]error
	config.Mappers, errs[0] = in.mappers()
	config.SplitLimit, errs[1] = in.Int("split-limit")
	config.DirectSplitSize, errs[2] = in.Int("direct-split-size")
	config.JavaTypes, errs[3] = in.Mapping("map-column-java")
	config.Text, errs[4] = in.textFormat()
	config.Validate, errs[5] = in.validation()
	config.URLParams, errs[6] = in.urlParams()
	config.ExactTypes, errs[8] = in.switchedOn("exact-types")
	config.Hive, errs[10] = in.hiveConfig()
	config.MaxRowsPerSecond, errs[11] = in.rowLimit()
	config.YARN, errs[13] = in.yarnConfig()
	config.HBase, errs[14] = in.hbaseConfig()
	errs[12] = in.followJar(&config)
	config.SettleTimeout, errs[9] = args.ParseDuration("settle-timeout", in.setting("settle-timeout"))
	if in.setting("settle-timeout") != "" {
		config.SettleTimeout = max(config.SettleTimeout, time.Nanosecond) // to the importer, 0 is the default
	}
	if in.Has("relaxed-isolation") {
		if in.Has("consistency") && config.Consistency != importer.ConsistencyNone {
			errs[7] = errors.New("--relaxed-isolation means --consistency none; give only one of them")
		}
		config.Consistency = importer.ConsistencyNone
	}
	if config.SplitLimit > 0 && !in.Has("split-strategy") {
		config.SplitStrategy = importer.SplitEqual // a site's default must not break a script's own flag
	}
	return config, errors.Join(errs[:]...)
}

func (in *invocation) mappers() (int, error) {
	n, err := in.Int("num-mappers")
	if err == nil && in.Has("num-mappers") && n < 1 {
		err = errors.New("-m must be at least 1")
	}
	return int(n), err
}

// format resolves several flags as Sqoop does, since Airflow's hook adds one to those that a user gives.
func (in *invocation) format() (format importer.Format) {
	var winner string
	for _, choice := range []struct {
		flag   string
		format importer.Format
	}{
		{"as-parquetfile", importer.FormatParquet}, {"as-avrodatafile", importer.FormatAvro},
		{"as-textfile", importer.FormatText}, {"as-sequencefile", importer.FormatSequence},
	} {
		if in.Has(choice.flag) && winner == "" {
			winner = choice.flag
			format = choice.format
		} else if in.Has(choice.flag) {
			in.log.Warnf(warning.NoEffect, "--%s overrides --%s, as in Sqoop.", winner, choice.flag)
		}
	}
	return format
}

// validation accepts the classes that Sqoop ships, since no Java is run.
func (in *invocation) validation() (importer.Validation, error) {
	const warnOnly = "LogOnFailureHandler"
	for flag, known := range map[string][]string{
		"validator": {"RowCountValidator"}, "validation-threshold": {"AbsoluteValidationThreshold"},
		"validation-failurehandler": {"AbortOnFailureHandler", warnOnly},
	} {
		if in.Has(flag) && !slices.Contains(known, strings.TrimPrefix(in.Value(flag), "org.apache.sqoop.validation.")) {
			return "", fmt.Errorf("--%s %s is not supported; use org.apache.sqoop.validation.%s", flag, in.Value(flag), strings.Join(known, " or "))
		}
	}
	switch {
	case !in.Has("validate"):
		return "", nil
	case strings.HasSuffix(in.Value("validation-failurehandler"), warnOnly):
		return importer.ValidateOrWarn, nil
	default:
		return importer.ValidateOrFail, nil
	}
}
