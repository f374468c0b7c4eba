package main

import (
	"context"
	"fmt"

	"sqoop/internal/args"
)

// metastoreTool succeeds, so that a service script that starts or stops one does too.
var metastoreTool = tool{
	flags:      args.Metastore,
	javaSource: "tool.MetastoreTool",
	isQuiet:    true,
	short:      "Explain that saved jobs need no server",
	usage:      "sqoop metastore",
	examples:   "  sqoop metastore",
	run: func(context.Context, *invocation) error {
		_, err := fmt.Print(`No metastore server is needed, and none was started.
Saved jobs are in ~/.sqoop/jobs.db, or in the file or the MySQL or PostgreSQL database that --meta-connect names.
To bring over the jobs of Apache Sqoop's server, stop it, and run this on its files:
  sqoop job --migrate PATH/metastore.db.script
`)
		return err
	},
}
