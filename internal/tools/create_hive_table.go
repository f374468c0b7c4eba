package tools

import (
	"context"

	"sqoop/importer"
	"sqoop/internal/args"
)

var createHiveTableTool = Tool{
	Flags:     args.CreateHiveTable,
	LogSource: "tool.CreateHiveTableTool",
	Short:     "Create a Hive table with a database table's columns, and import no rows",
	Usage:     "sqoop create-hive-table --connect URL --table NAME [FLAGS]",
	Examples:  "  sqoop create-hive-table --connect jdbc:mysql://db/shop --username etl -P --table orders --hive-table shop.orders",
	check:     checkImport,
	run:       runCreateHiveTable,
}

func runCreateHiveTable(ctx context.Context, in *invocation) error {
	config, err := prepareImport(ctx, in.flags, in.env, in.job)
	if err != nil {
		return err
	}
	return importer.CreateHiveTable(ctx, config)
}
