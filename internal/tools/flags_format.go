package tools

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"sqoop/importer"
	"sqoop/internal/format"
	"sqoop/internal/format/text"
	"sqoop/internal/warning"
)

// chooseFormat accepts several formats as Sqoop does, since Airflow's hook adds one to those that a user gives.
func chooseFormat(flags *commandFlags) importer.Format {
	var winner format.Traits
	for _, kind := range format.Kinds() {
		traits := kind.Traits()
		switch {
		case !flags.Has(strings.TrimPrefix(traits.Flag, "--")):
		case winner.Flag == "":
			winner = traits
		default:
			flags.log.Warnf(warning.NoEffect, "%s overrides %s, as in Sqoop.", winner.Flag, traits.Flag)
		}
	}
	return importer.Format(winner.Name)
}

// delimiter pairs a flag with the field that it sets.
type delimiter struct {
	flag  string
	field *string
}

// delimitersOf lists the flags that set t's delimiters. Of two flags for one field, the later one wins.
func delimitersOf(t *importer.Text) []delimiter {
	return []delimiter{
		{"fields-terminated-by", &t.FieldsTerminatedBy},
		{"lines-terminated-by", &t.LinesTerminatedBy},
		{"escaped-by", &t.EscapedBy},
		{"optionally-enclosed-by", &t.EnclosedBy},
		{"enclosed-by", &t.EnclosedBy},
	}
}

// dropNULs follows Sqoop, to which \0 means no enclosing character, or no escape.
func dropNULs(t *importer.Text) {
	t.EnclosedBy = strings.Trim(t.EnclosedBy, "\x00")
	t.EscapedBy = strings.Trim(t.EscapedBy, "\x00")
}

var replacementEscape = regexp.MustCompile(`(?s)\\(.)`)

// outputText reads the flags that describe the text that an import writes.
func (r *flagReader) outputText() importer.Text {
	flags := r.flags
	var t importer.Text
	for _, d := range delimitersOf(&t) {
		if !flags.Has(d.flag) {
			continue
		}
		if flags.Has("mysql-delimiters") {
			flags.log.Warnf(warning.NoEffect, "--mysql-delimiters overrides --%s, as in Sqoop.", d.flag)
		}
		char, err := flags.Char(d.flag)
		if err != nil {
			r.fail(err)
			return t
		}
		*d.field = char
	}
	dropNULs(&t)
	t.EncloseAll = flags.Has("enclosed-by")
	if flags.Has("mysql-delimiters") {
		t = importer.Text{EnclosedBy: "'", EscapedBy: `\`}
	}
	t.NullString = flags.JavaString("null-string")
	t.NullNonString = flags.JavaString("null-non-string")
	replacement := flags.JavaString("hive-delims-replacement")
	switch {
	case replacement != nil && flags.Has("hive-drop-import-delims"):
		r.fail(errors.New("--hive-drop-import-delims and --hive-delims-replacement can't be used together"))
	case replacement != nil:
		// Sqoop passes it on to Java's replaceAll, which takes out a second level of backslashes.
		t.HiveDelimsReplacement = new(replacementEscape.ReplaceAllString(*replacement, "$1"))
	case flags.Has("hive-drop-import-delims"):
		t.HiveDelimsReplacement = new("")
	}
	return t
}

// inputText reads the flags that start with --input-. Where one is missing, the output's setting stands in for it.
func (r *flagReader) inputText(output importer.Text) importer.Text {
	t := output
	t.NullString = cmp.Or(r.flags.JavaString("input-null-string"), t.NullString)
	t.NullNonString = cmp.Or(r.flags.JavaString("input-null-non-string"), t.NullNonString)
	for _, d := range delimitersOf(&t) {
		flag := "input-" + d.flag
		if !r.flags.Has(flag) {
			continue
		}
		char, err := r.flags.Char(flag)
		if err != nil {
			r.fail(err)
			return t
		}
		*d.field = char
	}
	dropNULs(&t)
	return t
}

// textOptions is for reading what an import with these delimiters wrote.
func textOptions(t importer.Text) text.Options {
	null := "null"
	return text.Options{
		Field:         cmp.Or(t.FieldsTerminatedBy, ","),
		Line:          cmp.Or(t.LinesTerminatedBy, "\n"),
		Quote:         t.EnclosedBy,
		Escape:        t.EscapedBy,
		QuoteAll:      t.EncloseAll,
		NullString:    *cmp.Or(t.NullString, &null),
		NullNonString: *cmp.Or(t.NullNonString, &null),
	}
}
