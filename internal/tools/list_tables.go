package tools

import (
	"context"
	"fmt"

	"sqoop/internal/args"
	"sqoop/internal/db"
)

var listTablesTool = Tool{
	Flags:     args.ListTables,
	LogSource: "tool.ListTablesTool",
	Short:     "List a database's tables",
	Usage:     "sqoop list-tables --connect URL [FLAGS] [-- --schema NAME]",
	Examples:  "  sqoop list-tables --connect jdbc:postgresql://db/shop --username etl -P -- --schema sales",
	check:     checkConnect,
	run:       runListTables,
}

func runListTables(ctx context.Context, in *invocation) error {
	options, err := connectionOptions(ctx, in.flags, in.env, in.job)
	if err != nil {
		return err
	}
	return withConnection(ctx, options, func(conn db.Conn) error {
		catalog, err := db.Need[db.Catalog](conn, "list its tables")
		if err != nil {
			return err
		}
		tables, err := catalog.Tables(ctx)
		for _, table := range tables {
			fmt.Fprintln(in.env.Stdout, table.Name)
		}
		return err
	})
}
