package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"sqoop/importer"
	"sqoop/internal/args"
	"sqoop/internal/format/text"
	"sqoop/internal/merge"
	"sqoop/internal/record"
)

var codegenTool = tool{
	flags:      args.Codegen,
	javaSource: "tool.CodeGenTool",
	check:      checkConnect,
	run:        runCodegen,
	short:      "Write a record's Java source, and the jar that --jar-file takes",
	usage:      "sqoop codegen --connect URL (--table NAME | --query SQL) [FLAGS]",
	examples: `
  sqoop codegen --connect jdbc:mysql://db/shop --username etl -P --table orders --fields-terminated-by '\t' --bindir bin`,
}

func runCodegen(ctx context.Context, in *invocation) error {
	config, err := in.readyImportConfig(ctx)
	if err != nil {
		return err
	}
	var input *importer.Text
	if slices.ContainsFunc(args.InputDelimiterFlags(), in.Has) {
		t, err := in.inputText(config.Text)
		input = &t
		if err != nil {
			return err
		}
	}
	if config.BinDir != "" {
		return importer.Generate(ctx, config, input)
	}
	// As in Sqoop, the log says where the jar is.
	if config.BinDir, err = os.MkdirTemp("", "sqoop-compile-"); err != nil {
		return err
	}
	if err = importer.Generate(ctx, config, input); err != nil {
		_ = os.Remove(config.BinDir)
	}
	return err
}

// readJar reads --jar-file, and checks --class-name against it.
func (in *invocation) readJar() (merge.Record, error) {
	jar := in.Value("jar-file")
	r, err := merge.ReadJar(strings.TrimPrefix(jar, "file://"))
	if err != nil {
		return merge.Record{Unknown: fmt.Errorf("cannot use the jar %s: %w", jar, err)}, nil
	}
	if class := in.Value("class-name"); class != "" && r.Class != class && !strings.HasSuffix(r.Class, "."+class) {
		return r, fmt.Errorf("%s describes the class %s, and not %s; check --jar-file and --class-name", jar, r.Class, class)
	}
	return r, nil
}

// recordOfJar refuses Sqoop's own jar, whose delimiters can't be seen and would otherwise be replaced in silence.
func (in *invocation) recordOfJar() (merge.Record, error) {
	r, err := in.readJar()
	if r.Unknown != nil {
		return r, fmt.Errorf("%w; make it again with 'sqoop codegen', or give its delimiters as flags and drop --jar-file", r.Unknown)
	}
	in.warnOfIdle(slices.Concat(args.DelimiterFlags(), args.InputDelimiterFlags()), "beside --jar-file, which has the delimiters, as in Sqoop")
	return r, err
}

func textOfJar(o text.Options) importer.Text {
	t := importer.Text{
		FieldsTerminatedBy: o.Field,
		LinesTerminatedBy:  o.Line,
		EnclosedBy:         o.Quote,
		EscapedBy:          o.Escape,
		EncloseAll:         o.QuoteAll,
		NullString:         &o.NullString,
		NullNonString:      &o.NullNonString,
	}
	if o.ReplaceHiveDelimiters {
		t.HiveDelimsReplacement = &o.HiveReplacement
	}
	return t
}

// followJar makes an import write what the jar's class would.
func (in *invocation) followJar(config *importer.Config) error {
	if !in.Has("jar-file") {
		return nil
	}
	r, err := in.recordOfJar()
	config.Text = textOfJar(r.Text)
	config.ClassName = cmp.Or(config.ClassName, r.Class)
	config.PackageName = ""
	config.ExactTypes = config.ExactTypes || r.ExactTypes
	if len(config.JavaTypes) == 0 {
		config.JavaTypes = r.JavaTypes
	}
	if config.Table != "" && len(config.Columns) == 0 {
		config.Columns = record.Names(r.Columns)
	}
	return err
}
