package importer

import (
	"context"
	"log/slog"
	"time"

	"sqoop/internal/logline"
	"sqoop/internal/pipeline"
	"sqoop/internal/sink/hivetable"
	"sqoop/internal/sink/staging"
	"sqoop/internal/source/incremental"
	"sqoop/internal/warning"
)

// Check finds the mistakes in a Config that is to be saved as a job. It contacts no database, and changes nothing.
func Check(ctx context.Context, config Config) error {
	config.Job = &Job{}
	s, err := newSetup(config, toolImport)
	if err != nil {
		return err
	}
	defer s.database.Close()
	isIncremental := config.Incremental != ""
	if config.Hive == nil || !isIncremental && !s.merges {
		return nil
	}
	locator := s.newLocator(ctx)
	defer locator.Close()
	table := s.hiveOptions(locator)
	if err := hivetable.CheckForJob(ctx, table); err != nil {
		return err
	}
	// A partition's value may be a placeholder that each run overrides.
	if isIncremental && table.Overwrites() && len(config.Hive.PartitionKeys) == 0 {
		s.log.Warnf(warning.OverwritingJob, incremental.FixedPlaceWarning, config.Hive.TableFor(config.Table))
	}
	return nil
}

// CheckAll is Check for RunAll.
func CheckAll(config Config) error {
	s, err := newSetupForAll(config)
	if err != nil {
		return err
	}
	s.database.Close()
	return nil
}

// CheckMergeKey warns of a MergeKey that is only a part of the table's primary key, in a Config that is to be saved as a job.
// It says nothing if the database can't be asked, since each run checks that too.
func CheckMergeKey(ctx context.Context, config Config) {
	const timeout = 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	log := logline.From(config.Log, "tool.ImportTool")
	config.Job = &Job{}
	config.Log = slog.New(slog.DiscardHandler) // Check has given the other warnings
	s, err := newSetup(config, toolImport)
	if err != nil {
		return
	}
	defer s.database.Close()
	if !s.merges || config.Table == "" {
		return
	}
	conn, err := s.database.Engine.Connect(ctx)
	if err != nil {
		log.Debugf("--merge-key is not compared with the primary key: %v", err)
		return
	}
	defer conn.Close()
	table, err := conn.Table(ctx, config.Table)
	if err != nil {
		return
	}
	schema := &pipeline.Schema{PrimaryKey: table.PrimaryKey, TableColumns: table.Columns}
	staging.WarnOfPartialKey(log, config.MergeKey, config.Table, schema)
}
