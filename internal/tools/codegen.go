package tools

import (
	"cmp"
	"context"
	"os"
	"slices"

	"sqoop/importer"
	"sqoop/internal/args"
)

var codegenTool = Tool{
	Flags:     args.Codegen,
	LogSource: "tool.CodeGenTool",
	Short:     "Write a record's Java source, and the jar that --jar-file takes",
	Usage:     "sqoop codegen --connect URL (--table NAME | --query SQL) [FLAGS]",
	Examples: `
  sqoop codegen --connect jdbc:mysql://db/shop --username etl -P --table orders --fields-terminated-by '\t' --bindir bin`,
	check: checkConnect,
	run:   runCodegen,
}

func runCodegen(ctx context.Context, in *invocation) error {
	config, err := prepareImport(ctx, in.flags, in.env, in.job)
	if err != nil {
		return err
	}
	var input *importer.Text
	if slices.ContainsFunc(args.InputDelimiterFlags(), in.flags.Has) {
		r := flagReader{flags: in.flags}
		input = new(r.inputText(config.Text))
		if err := r.err(); err != nil {
			return err
		}
	}
	if config.BinDir != "" {
		return importer.Generate(ctx, config, input)
	}
	// As in Sqoop, the jar goes into a new temporary directory, which the log names.
	config.BinDir, err = os.MkdirTemp(cmp.Or(in.env.Vars.Get("TMPDIR"), "/tmp"), "sqoop-compile-")
	if err != nil {
		return err
	}
	if err := importer.Generate(ctx, config, input); err != nil {
		_ = os.Remove(config.BinDir)
		return err
	}
	return nil
}
