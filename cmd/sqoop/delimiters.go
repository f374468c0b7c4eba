package main

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"sqoop/importer"
	"sqoop/internal/format/text"
	"sqoop/internal/warning"
)

var replacementEscape = regexp.MustCompile(`(?s)\\(.)`)

func (in *invocation) textFormat() (t importer.Text, err error) {
	for _, delimiter := range []struct {
		flag string
		into *string
	}{
		{"fields-terminated-by", &t.FieldsTerminatedBy}, {"lines-terminated-by", &t.LinesTerminatedBy}, {"escaped-by", &t.EscapedBy},
		{"optionally-enclosed-by", &t.EnclosedBy}, {"enclosed-by", &t.EnclosedBy},
	} {
		if !in.Has(delimiter.flag) {
			continue
		}
		if in.Has("mysql-delimiters") {
			in.log.Warnf(warning.NoEffect, "--mysql-delimiters overrides --%s, as in Sqoop.", delimiter.flag)
		}
		if *delimiter.into, err = in.Char(delimiter.flag); err != nil {
			return t, err
		}
	}
	// To Sqoop, \0 for these two means none.
	t.EnclosedBy, t.EscapedBy, t.EncloseAll = strings.Trim(t.EnclosedBy, "\x00"), strings.Trim(t.EscapedBy, "\x00"), in.Has("enclosed-by")
	if in.Has("mysql-delimiters") {
		t = importer.Text{EnclosedBy: "'", EscapedBy: `\`}
	}
	t.NullString = in.JavaString("null-string")
	t.NullNonString = in.JavaString("null-non-string")
	switch replacement := in.JavaString("hive-delims-replacement"); {
	case replacement != nil && in.Has("hive-drop-import-delims"):
		return t, errors.New("--hive-drop-import-delims and --hive-delims-replacement can't be used together")
	case replacement != nil:
		// Sqoop passes it on to Java's replaceAll, which takes out a second level of backslashes.
		t.HiveDelimsReplacement = new(replacementEscape.ReplaceAllString(*replacement, "$1"))
	case in.Has("hive-drop-import-delims"):
		t.HiveDelimsReplacement = new("")
	}
	return t, nil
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
