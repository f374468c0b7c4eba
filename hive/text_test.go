package hive

import (
	"testing"

	"sqoop/internal/testenv"
)

func TestDelimitersAreReadAsLazySimpleSerDeReadsThem(t *testing.T) {
	for _, c := range []struct {
		serDe, table  map[string]string
		field, escape string
	}{
		{field: "\x01"},
		{serDe: map[string]string{"serialization.format": "1"}, field: "\x01"},
		{serDe: map[string]string{"serialization.format": "9"}, field: "\t"},
		{serDe: map[string]string{"serialization.format": "9", "field.delim": ","}, field: ","},
		{serDe: map[string]string{"field.delim": "||"}, field: "|"},
		{serDe: map[string]string{"field.delim": "-2"}, field: "\xfe"},
		{serDe: map[string]string{"field.delim": "200"}, field: "2"}, // It is no signed byte.
		{serDe: map[string]string{"field.delim": ","}, table: map[string]string{"field.delim": ";"}, field: ";"},
		{serDe: map[string]string{"escape.delim": `\`}, field: "\x01", escape: `\`},
	} {
		table := tableOf(asTextFile, "")
		table.SerDeParameters = c.serDe
		table.Parameters = c.table
		if got, _ := textOf(table, &table.Storage); got.Field != c.field || got.Escape != c.escape {
			t.Errorf("%q and %q: got %q and %q, want %q and %q", c.serDe, c.table, got.Field, got.Escape, c.field, c.escape)
		}
	}
}

func withNulls(inStrings, elsewhere string) func(*TextWish) {
	return func(w *TextWish) {
		w.HasNulls = true
		w.NullString = inStrings
		w.NullNonString = elsewhere
	}
}

func TestTheTextOfNull(t *testing.T) {
	for name, c := range map[string]struct {
		scenario
		inStrings, elsewhere string
	}{
		"Sqoop's":                  {inStrings: "null", elsewhere: "null"},
		"Sqoop's, with one flag":   {scenario: scenario{textFlags: withNulls(`\N`, "null")}, inStrings: `\N`, elsewhere: "null"},
		"exact":                    {scenario: scenario{exact: true}, inStrings: `\N`, elsewhere: `\N`},
		"exact, with both flags":   {scenario: scenario{exact: true, textFlags: withNulls("-", "?")}, inStrings: "-", elsewhere: "-"},
		"exact, with a later flag": {scenario: scenario{exact: true, textFlags: withNulls("null", "?")}, inStrings: "?", elsewhere: "?"},
		"HCatalog": {
			scenario:  scenario{config: Config{ByName: true}, existing: tableOf(asTextFile, "a string")},
			inStrings: `\N`, elsewhere: `\N`,
		},
		"the table's own": {
			scenario:  scenario{existing: tableOf(asTextFile, "a string", "serialization.null.format", "NA")},
			inStrings: "NA", elsewhere: "NA",
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.source = "a string"
			if got := c.mustPlan(t).layout.Spec.Text; got.NullString != c.inStrings || got.NullNonString != c.elsewhere {
				t.Errorf("got %q and %q, want %q and %q", got.NullString, got.NullNonString, c.inStrings, c.elsewhere)
			}
		})
	}
}

func TestTextFlagsThatHiveWouldMisreadAreRefused(t *testing.T) {
	for want, flags := range map[string]func(*TextWish){
		"the quotes around a field":       func(w *TextWish) { w.Quote = `"` },
		"drop --lines-terminated-by":      func(w *TextWish) { w.Line = "\r" },
		"only an ASCII character":         func(w *TextWish) { w.Field = "§" },
		"that is no digit":                func(w *TextWish) { w.Field = "1" },
		`its escape is "", and ours "^"`:  func(w *TextWish) { w.Escape = "^" },
		`its NULL is "NA", and ours "--"`: withNulls("--", "--"),
	} {
		t.Run(want, func(t *testing.T) {
			table := tableOf(asTextFile, "a string", "serialization.null.format", "NA")
			_, err := scenario{source: "a string", textFlags: flags, existing: table}.plan(t)
			testenv.WantError(t, err, want)
		})
	}
}
