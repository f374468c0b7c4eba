package tools

import (
	"context"
	"fmt"

	"sqoop/internal/args"
	"sqoop/internal/db"
)

var listDatabasesTool = Tool{
	Flags:     args.ListDatabases,
	LogSource: "tool.ListDatabasesTool",
	Short:     "List a server's databases",
	Usage:     "sqoop list-databases --connect URL [FLAGS]",
	Examples:  "  sqoop list-databases --connect jdbc:mysql://db/ --username etl -P",
	check:     checkConnect,
	run:       runListDatabases,
}

func runListDatabases(ctx context.Context, in *invocation) error {
	options, err := connectionOptions(ctx, in.flags, in.env, in.job)
	if err != nil {
		return err
	}
	return withConnection(ctx, options, func(conn db.Conn) error {
		catalog, err := db.Need[db.Catalog](conn, "list its databases")
		if err != nil {
			return err
		}
		names, err := catalog.Databases(ctx)
		for _, name := range names {
			fmt.Fprintln(in.env.Stdout, name)
		}
		return err
	})
}
