package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"sqoop/hive"
	"sqoop/importer"
	"sqoop/internal/args"
	"sqoop/internal/warning"
)

var createHiveTableTool = tool{
	flags:      args.CreateHiveTable,
	javaSource: "tool.CreateHiveTableTool",
	check:      checkImport,
	run:        runCreateHiveTable,
	short:      "Create a Hive table with a database table's columns, and import no rows",
	usage:      "sqoop create-hive-table --connect URL --table NAME [FLAGS]",
	examples:   "  sqoop create-hive-table --connect jdbc:mysql://db/shop --username etl -P --table orders --hive-table shop.orders",
}

func runCreateHiveTable(ctx context.Context, in *invocation) error {
	config, err := in.readyImportConfig(ctx)
	if err != nil {
		return err
	}
	return importer.CreateHiveTable(ctx, config)
}

func (in *invocation) usesHive() bool {
	return in.Has("hive-import") || in.Has("hcatalog-table") || in.flags.Name == args.CreateHiveTable.Name
}

// hiveConfig returns nil for an import into a directory.
func (in *invocation) hiveConfig() (*hive.Config, error) {
	switch {
	case in.Has("hive-import") && in.Has("hcatalog-table"):
		return nil, errors.New("--hcatalog-table and --hive-import can't be used together")
	case in.Has("create-hcatalog-table") && in.Has("drop-and-create-hcatalog-table"):
		return nil, errors.New("--create-hcatalog-table and --drop-and-create-hcatalog-table can't be used together")
	case in.Has("external-table-dir") && !in.usesHive():
		return nil, errors.New("--external-table-dir needs --hive-import")
	case !in.usesHive():
		in.warnOfIdle(args.HiveFlags(), "without --hive-import or --hcatalog-table, as in Sqoop. The rows go into a directory")
		return nil, nil
	}
	c := &hive.Config{
		Database:        in.Value("hive-database"),
		Table:           in.Value("hive-table"),
		Overwrite:       in.Has("hive-overwrite"),
		Location:        in.Value("external-table-dir"),
		PartitionKeys:   in.first("hive-partition-key"),
		PartitionValues: in.first("hive-partition-value"),
		ServerURL:       in.setting("hs2-url"),
		ServerUser:      in.setting("hs2-user"),
		ServerKeytab:    in.setting("hs2-keytab"),
		ServerPassword:  cmp.Or(in.Value("hs2-password"), os.Getenv(hs2PasswordVariable)),
	}
	if in.Has("create-hive-table") {
		c.Missing = hive.MustBeMissing
	}
	if in.Has("hcatalog-table") {
		in.addHCatalog(c)
	} else {
		in.warnOfIdle(args.HCatalogFlags(), "without --hcatalog-table, as in Sqoop")
	}
	var err error
	c.Types, err = in.Mapping("map-column-hive")
	return c, err
}

const hs2PasswordVariable = "SQOOP_HS2_PASSWORD"

func (in *invocation) addHCatalog(c *hive.Config) {
	in.warnOfIdle([]string{"hive-table", "hive-database", "create-hive-table"}, "beside --hcatalog-table, as in Sqoop")
	c.Database = in.Value("hcatalog-database")
	c.Table = in.Value("hcatalog-table")
	c.ByName = true
	c.Missing = hive.MustExist
	c.External = in.Has("hcatalog-external-table")
	c.StorageStanza = in.Value("hcatalog-storage-stanza")
	if in.Has("create-hcatalog-table") {
		c.Missing = hive.MustBeMissing
	} else if in.Has("drop-and-create-hcatalog-table") {
		c.Missing = hive.Recreate
	}
	if in.Has("hcatalog-partition-keys") || in.Has("hcatalog-partition-values") {
		c.PartitionKeys = in.List("hcatalog-partition-keys")
		c.PartitionValues = nil
		// An empty value is kept, to be refused: it is a shell variable that was not set.
		for value := range strings.SplitSeq(in.Value("hcatalog-partition-values"), ",") {
			if in.Has("hcatalog-partition-values") {
				c.PartitionValues = append(c.PartitionValues, strings.TrimSpace(value))
			}
		}
	}
}

func (in *invocation) first(flag string) []string {
	return in.Values(flag)[:min(len(in.Values(flag)), 1)]
}

func (in *invocation) warnOfIdle(flags []string, why string) {
	var given []string
	for _, flag := range flags {
		if in.Has(flag) {
			given = append(given, args.Spelling(flag))
		}
	}
	if len(given) > 0 {
		in.log.Warnf(warning.NoEffect, "%s: no effect %s.", strings.Join(given, ", "), why)
	}
}
