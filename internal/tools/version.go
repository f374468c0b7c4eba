package tools

import (
	"context"
	"io"

	"sqoop/internal/args"
)

var versionTool = Tool{
	Flags:     args.Version,
	LogSource: "sqoop.Sqoop",
	Short:     "Show the version",
	Usage:     "sqoop version",
	Examples:  "  sqoop version",
	run:       runVersion,
	isQuiet:   true,
}

func runVersion(_ context.Context, in *invocation) error {
	_, err := io.WriteString(in.env.Stdout, VersionText(in.env.Version, in.env.Commit))
	return err
}

// VersionText starts with the line from which scripts read Sqoop's version.
func VersionText(version, commit string) string {
	return "Sqoop 1.4.7\nGo implementation, version " + version + "\ngit commit id " + commit + "\n"
}
