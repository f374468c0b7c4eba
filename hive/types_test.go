package hive

import (
	"testing"

	"sqoop/internal/format"
	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

func TestTypesAreNamedAsHivePrintsThem(t *testing.T) {
	for given, want := range map[string]string{
		"INT":                     "int",
		"Integer":                 "int",
		"DOUBLE PRECISION":        "double",
		"real":                    "float",
		"decimal":                 "decimal(10,0)",
		"DECIMAL(5)":              "decimal(5,0)",
		"numeric( 12, 2 )":        "decimal(12,2)",
		"dec(38,38)":              "decimal(38,38)",
		"VARCHAR(65535)":          "varchar(65535)",
		"char(255)":               "char(255)",
		"MAP<STRING, ARRAY<INT>>": "map<string,array<int>>",
		"struct<a:decimal(5,2)>":  "struct<a:decimal(5,2)>",
	} {
		if got, ok := parseType(given); !ok || got.name != want {
			t.Errorf("%s: got %s, %t; want %s", given, got.name, ok, want)
		}
	}
}

func TestTypesThatHiveLacksAreRefused(t *testing.T) {
	for _, given := range []string{
		"", "text", "time", "int(11)",
		"decimal(0)", "decimal(39,0)", "decimal(2,3)",
		"varchar", "varchar(0)", "varchar(5,2)",
		"array", "list<int>", "string) LOCATION '/x'", "array<int>;",
	} {
		if got, ok := parseType(given); ok {
			t.Errorf("%q passed as %s", given, got.name)
		}
	}
}

// The cases are the table under "A new table" in docs/reference/hive.md.
func TestTypesOfANewTable(t *testing.T) {
	for _, c := range []struct {
		column                       record.Column
		text, typed, hcatalog, exact string
	}{
		{
			column: record.Column{Type: record.Decimal, Precision: 8, Scale: 2},
			text:   "double", typed: "string", hcatalog: "decimal(8,2)", exact: "decimal(8,2)",
		},
		{
			column: record.Column{Type: record.Decimal, Precision: 39},
			text:   "double", typed: "string", hcatalog: "string", exact: "string",
		},
		{column: record.Column{Type: record.Decimal}, text: "double", typed: "string", hcatalog: "string", exact: "string"},
		{column: record.Column{Type: record.Float}, text: "double", typed: "float", hcatalog: "float", exact: "float"},
		{column: record.Column{Type: record.Date}, text: "string", typed: "bigint", hcatalog: "string", exact: "date"},
		{column: record.Column{Type: record.Timestamp}, text: "string", typed: "bigint", hcatalog: "string", exact: "timestamp"},
		{column: record.Column{Type: record.Instant}, text: "string", typed: "bigint", hcatalog: "string", exact: "timestamp"},
		{column: record.Column{Type: record.Time}, text: "string", typed: "bigint", hcatalog: "string", exact: "string"},
		{column: record.Column{Type: record.UnsignedBigInt}, text: "bigint", typed: "bigint", hcatalog: "bigint", exact: "decimal(20,0)"},
		{column: record.Column{Type: record.Binary}, text: "binary", typed: "binary", hcatalog: "binary", exact: "binary"},
		{column: record.Column{Type: record.Boolean}, text: "boolean", typed: "boolean", hcatalog: "boolean", exact: "boolean"},
	} {
		check := func(rules typeRules, want string) {
			t.Helper()
			if got := rules.typeFor(c.column); got != want {
				t.Errorf("%s under %+v: got %s, want %s", c.column.TypeName(), rules, got, want)
			}
		}
		check(typeRules{kind: format.Text}, c.text)
		check(typeRules{kind: format.Avro}, c.typed)
		check(typeRules{kind: format.Parquet}, c.typed)
		for _, kind := range []format.Kind{format.Text, format.Avro, format.Parquet} {
			check(typeRules{kind: kind, byName: true}, c.hcatalog)
			check(typeRules{kind: kind, rules: exactRules}, c.exact)
		}
	}
}

func TestAValueThatHiveWouldChangeIsAnError(t *testing.T) {
	for _, c := range []struct{ from, to, fits, misfit string }{
		{from: "int", to: "tinyint", fits: "-128", misfit: "128"},
		{from: "int", to: "smallint", fits: "32767", misfit: "-32769"},
		{from: "bigint", to: "int", fits: "2147483647", misfit: "2147483648"},
		{from: "decimal", to: "decimal(4,2)", fits: "99.990", misfit: "1.239"},
		{from: "decimal", to: "decimal(4,2)", fits: "-99.99", misfit: "100"},
		{from: "string", to: "varchar(3)", fits: "äöü", misfit: "abc "},
		{from: "string", to: "char(3)", fits: "abc  ", misfit: "abcd"},
		{from: "string", to: "int", fits: "7", misfit: "seven"},
		{from: "date", to: "date", fits: "0001-01-01", misfit: "0044-03-15 BC"},
		{from: "timestamp", to: "timestamp", fits: "9999-12-31 23:59:59", misfit: "infinity"},
	} {
		for _, kind := range []format.Kind{format.Text, format.Parquet} {
			t.Run(c.from+" as "+c.to+" in "+string(kind), func(t *testing.T) {
				s := scenario{kind: kind, source: "v " + c.from, existing: tableOf(storageOf(kind), "v "+c.to)}
				layout := s.mustPlan(t).layout
				_, _, err := arrange(layout, c.fits)
				testenv.Must(t, err)
				_, _, err = arrange(layout, c.misfit)
				testenv.WantError(t, err, "column v", "does not fit Hive's "+c.to)
			})
		}
	}
}
