package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"sqoop/importer"
	"sqoop/internal/args"
	"sqoop/internal/dryrun"
	"sqoop/internal/warning"
)

var importAllTablesTool = tool{
	flags:      args.ImportAllTables,
	javaSource: "tool.ImportAllTablesTool",
	run:        runImportAllTables,
	short:      "Import each table of a database into a directory or a Hive table of its own",
	usage:      "sqoop import-all-tables --connect URL [FLAGS] [-- CONNECTOR FLAGS]",
	examples: `
  sqoop import-all-tables --connect jdbc:mysql://db/shop --username etl -P --warehouse-dir /data/shop --autoreset-to-one-mapper
  sqoop import-all-tables --connect jdbc:postgresql://db/shop --username etl -P --exclude-tables logs,sessions --hive-import --hive-database shop`,
	check: func(_ context.Context, in *invocation) error {
		config, err := in.importConfig()
		if err != nil {
			return err
		}
		return importer.CheckAll(config)
	},
}

func runImportAllTables(ctx context.Context, in *invocation) error {
	config, err := in.readyImportConfig(ctx)
	if err != nil {
		return err
	}
	config.SkipPartitions = in.Has("skip-partitions")
	display := in.showProgress()
	config.Progress = display.update
	tables, err := importer.RunAll(ctx, config, in.List("exclude-tables"))
	display.close()
	if err != nil {
		return fmt.Errorf("Import failed: %w", err) //nolint:staticcheck // Sqoop's words
	}
	rows := [][]string{{"TABLE", "ROWS", "SIZE", "SECONDS", "OUTCOME"}}
	failed := []string(nil)
	for _, table := range tables {
		if table.IsExcluded {
			fmt.Println("Skipping table: " + table.Table)
			continue
		}
		outcome := succeeded
		if table.Err != nil {
			outcome = "failed: " + oneLine(table.Err)
			failed = append(failed, table.Table)
		}
		in.report.addTable(table)
		rows = append(rows, []string{table.Table, strconv.FormatInt(table.Rows, 10), humanize.Bytes(uint64(table.Bytes)), fmt.Sprintf("%.2f", table.Took.Seconds()), outcome})
	}
	if len(rows) == 1 {
		in.log.Warnf(warning.NoTables, "There are no tables to import. On PostgreSQL, end the command with -- --schema NAME if need be.")
		return in.log.CheckStrict()
	}
	if config.DryRun == nil {
		fmt.Println(strings.Join(dryrun.Align(rows), "\n"))
	}
	if len(failed) > 0 {
		return fmt.Errorf("Import failed: %d of %d tables failed, and the others did not: %.500s", len(failed), len(rows)-1, strings.Join(failed, ", ")) //nolint:staticcheck // Sqoop's words
	}
	return nil
}
