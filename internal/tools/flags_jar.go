package tools

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sqoop/importer"
	"sqoop/internal/args"
	"sqoop/internal/format/text"
	"sqoop/internal/merge"
)

// readJar reads --jar-file, and checks --class-name against it.
// A jar that can't be read is no error yet. The record's Unknown says why, for a caller that can't do without it.
func readJar(flags *commandFlags) (merge.Record, error) {
	path := flags.Value("jar-file")
	jar, err := merge.ReadJar(strings.TrimPrefix(path, "file://"))
	if err != nil {
		return merge.Record{Unknown: fmt.Errorf("cannot use the jar %s: %w", path, err)}, nil
	}
	class := flags.Value("class-name")
	if class != "" && jar.Class != class && !strings.HasSuffix(jar.Class, "."+class) {
		return jar, fmt.Errorf("%s describes the class %s, and not %s; check --jar-file and --class-name", path, jar.Class, class)
	}
	return jar, nil
}

// jar returns the record of --jar-file, or nil if there is none that can be read.
// It refuses Sqoop's own jar, whose delimiters can't be seen and would otherwise be replaced in silence.
func (r *flagReader) jar() *merge.Record {
	if !r.flags.Has("jar-file") {
		return nil
	}
	jar, err := readJar(r.flags)
	if jar.Unknown != nil {
		r.fail(fmt.Errorf("%w; make it again with 'sqoop codegen', or give its delimiters as flags and drop --jar-file", jar.Unknown))
		return nil
	}
	r.fail(err)
	return &jar
}

func warnOfDelimitersBesideJar(flags *commandFlags) {
	delimiters := slices.Concat(args.DelimiterFlags(), args.InputDelimiterFlags())
	flags.warnOfIdle(delimiters, "beside --jar-file, which has the delimiters, as in Sqoop")
}

func textOfJar(options text.Options) importer.Text {
	t := importer.Text{
		FieldsTerminatedBy: options.Field,
		LinesTerminatedBy:  options.Line,
		EnclosedBy:         options.Quote,
		EscapedBy:          options.Escape,
		EncloseAll:         options.QuoteAll,
		NullString:         &options.NullString,
		NullNonString:      &options.NullNonString,
	}
	if options.ReplaceHiveDelimiters {
		t.HiveDelimsReplacement = &options.HiveReplacement
	}
	return t
}

// describeRecord gives merge and verify the columns and delimiters of files that don't name their own.
// It prefers --columns to the jar, so that a script can keep naming a jar that Sqoop made.
func describeRecord(flags *commandFlags) (merge.Record, error) {
	var described merge.Record
	if flags.Has("jar-file") && !flags.Has("columns") {
		jar, err := readJar(flags)
		if jar.Unknown == nil {
			return jar, cmp.Or(refuseDelimitersBesideJar(flags), err)
		}
		described = jar
	}
	r := flagReader{flags: flags}
	described.Columns = merge.NamedColumns(flags.List("columns"))
	described.Text = textOptions(r.outputText())
	r.fail(described.Text.Validate())
	return described, r.firstErr()
}

func refuseDelimitersBesideJar(flags *commandFlags) error {
	for _, flag := range args.DelimiterFlags() {
		if flags.Has(flag) {
			return fmt.Errorf("--jar-file gives the delimiters already; drop --%s, or use --columns in place of the jar", flag)
		}
	}
	return nil
}
