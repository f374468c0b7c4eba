package tools

import (
	"context"
	"io"

	"sqoop/internal/args"
)

var metastoreTool = Tool{
	Flags:     args.Metastore,
	LogSource: "tool.MetastoreTool",
	Short:     "Explain that saved jobs need no server",
	Usage:     "sqoop metastore",
	Examples:  "  sqoop metastore",
	run:       runMetastore,
	isQuiet:   true,
}

// runMetastore succeeds, so that a service script that starts or stops a metastore does too.
func runMetastore(_ context.Context, in *invocation) error {
	_, err := io.WriteString(in.env.Stdout, `No metastore server is needed, and none was started.
Saved jobs are in ~/.sqoop/jobs.db, or in the file or the MySQL or PostgreSQL database that --meta-connect names.
To bring over the jobs of Apache Sqoop's server, stop it, and run this on its files:
  sqoop job --migrate PATH/metastore.db.script
`)
	return err
}
