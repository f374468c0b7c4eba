package hms

import (
	"strings"
	"testing"
)

// In a quoted identifier, every character stands for itself, except that two backticks stand for one.
func TestNamesAreQuoted(t *testing.T) {
	for name, want := range map[Name]string{
		{Database: "default", Table: "order"}: "`default`.`order`",
		{Database: "a b", Table: "é'"}:        "`a b`.`é'`",
		{Database: "db", Table: "a`b"}:        "`db`.`a``b`",
	} {
		if got := name.SQL(); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

// Hive reads a backslash and three octal digits as that ASCII character.
func TestLiteralsEscapeAllThatHiveWouldInterpret(t *testing.T) {
	for text, want := range map[string]string{
		"":           `''`,
		`é "%_`:      `'é "%_'`,
		"it's":       `'it\047s'`,
		`\N`:         `'\134N'`,
		"\x01\t\n7":  `'\001\011\0127'`,
		"${env:X};a": `'\044{env:X}\073a'`,
	} {
		if got := Literal(text); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestPartitionClauses(t *testing.T) {
	keys := []Column{{Name: "year", Type: "int"}, {Name: "day", Type: "string"}}
	for _, c := range []struct {
		keys   []Column
		values []string
		want   string
	}{
		{want: ""},
		{keys: keys, values: []string{"2020", "a/b"}, want: " PARTITION (`year` = '2020', `day` = 'a/b')"},
		{keys: keys, values: []string{"2020"}, want: " PARTITION (`year` = '2020', `day`)"},
		{keys: keys, want: " PARTITION (`year`, `day`)"},
	} {
		table := &Table{PartitionKeys: c.keys}
		if got := table.PartitionClause(c.values); got != c.want {
			t.Errorf("%q: got %q, want %q", c.values, got, c.want)
		}
	}
}

// The clauses must come in the order of Hive's grammar for CREATE TABLE.
func TestDDL(t *testing.T) {
	table := &Table{
		Name: Name{Database: "db", Table: "t"},
		Storage: Storage{
			Columns:         []Column{{Name: "id", Type: "int"}, {Name: "sum", Type: "decimal(10,2)"}},
			Location:        "hdfs://prod/t",
			Format:          Format{SerDe: "S", Input: "I", Output: "O"},
			SerDeParameters: map[string]string{"field.delim": "\x01"},
		},
		PartitionKeys: []Column{{Name: "day", Type: "string"}},
		Parameters:    map[string]string{"comment": "Orders", "b": "2", "a": "1"},
		IsExternal:    true,
	}
	const head = "TABLE IF NOT EXISTS `db`.`t` (`id` int, `sum` decimal(10,2)) COMMENT 'Orders' PARTITIONED BY (`day` string)"
	want := strings.Join([]string{
		"CREATE EXTERNAL " + head,
		`ROW FORMAT SERDE 'S' WITH SERDEPROPERTIES ('field.delim' = '\001')`,
		"STORED AS INPUTFORMAT 'I' OUTPUTFORMAT 'O'",
		"LOCATION 'hdfs://prod/t'",
		"TBLPROPERTIES ('a' = '1', 'b' = '2')",
	}, " ")
	if got := table.DDL(false); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	table.Stanza = "STORED AS ORC"
	want = "CREATE TEMPORARY EXTERNAL " + head + " STORED AS ORC"
	if got := table.DDL(true); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
