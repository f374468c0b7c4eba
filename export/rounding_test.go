package export_test

import (
	"fmt"
	"testing"

	"sqoop/export"
	"sqoop/internal/testenv"
)

var bars = export.Text{FieldsTerminatedBy: "|"}

func TestPostgresRoundsNothingInSilence(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	cases := []struct{ declaration, fits, changes string }{
		{"numeric(6,2)[]", `[0:1][1:2]={{1.25, 2.5},{null," 3.100"}}`, `{{1.25,2},{NULL, "1.2\39"}}`},
		{"numeric(5,-2)", "1200", "1250"},
		{"rate", "1.5", "1.505"},
		{"rate[]", "{1.5}", "{1.505}"},
		{"rates", "{1.5}", "{1.505}"},
		{"code", "abc", "abc "},
		{"varchar(3)[]", `{abc , "a,}",""}`, `{"abc "}`},
		{"line_item", `(1.239,"a""b",1.5)`, `(1.239,,"1.505")`},
		{"line_item[]", `{"(,abc,1.5)"}`, `{"(,\"abc \",1.5)"}`},
		{"rate_range", "[1.5,)", "(,1.505]"},
		{"rate_multirange", "{[1,2),[3,4.5)}", "{[1,2),[3,4.505)}"},
		{"interval(0)", "1 day 00:00:01", "00:00:01.5"},
		{"interval day", "5", "1 day 02:00:00"},
		{"interval", "0.1234567 days", "00:00:00.1234567"},
		{"timetz(0)", "12:00:00+02", "12:00:00.5+02"},
		{"timestamp(0)[]", `{"2024-02-29 12:00:00"}`, `{"2024-02-29 12:00:00.5"}`},
		{"date[]", `{2024-02-29,"2024-02-29 00:00"}`, `{"2024-02-29 12:00"}`},
		{"money", "1.234567891E7", "0.615"},
		{"money", "-$92,233,720,368,547,758.08", "$1.505"},
		{"money[]", `{"$1,234.50",1.500}`, "{1.505}"},
		{"name", "abc", fmt.Sprintf("%064d", 0)},
		{`"char"`, "a", "ab"},
		{"tsrange", `["2024-02-29 12:00",)`, `["2024-02-29 12:00:00+05:45",)`},
		{"time[]", "{12:00:00.5}", `{"2024-02-29 12:00"}`},
	}
	script := `CREATE DOMAIN rate AS numeric(6,2); CREATE DOMAIN rates AS rate[]; CREATE DOMAIN code AS varchar(3); CREATE TYPE rate_range AS RANGE (subtype = rate);
		CREATE TYPE line_item AS (exact numeric, gone int, code varchar(3), price rate); ALTER TYPE line_item DROP ATTRIBUTE gone;`
	for i, c := range cases {
		script += fmt.Sprintf("CREATE TABLE t%d (id int PRIMARY KEY, v %s);", i, c.declaration)
	}
	d.SQL(script)
	for i, c := range cases {
		t.Run(c.declaration, func(t *testing.T) {
			config := export.Config{Table: fmt.Sprint("t", i), Text: bars}
			if i%2 == 1 {
				config.UpdateKey, config.AllowInsert = []string{"id"}, true
			}
			refused(t, d, "1|"+c.fits+"\n2|null\n3|"+c.changes+"\n", config, "rows.csv:3: column v: ", "nothing was written")
			wantNoLoss(t, run(t, d, "1|"+c.fits+"\n", config))
		})
	}

	d.SQL("CREATE PROCEDURE put(v rates) LANGUAGE sql AS 'INSERT INTO t4 VALUES (2, v)'; CREATE TABLE t (v real[])")
	refused(t, d, "{1.505}\n", export.Config{Procedure: "put", Text: bars}, `column v: "1.505" would be rounded or cut to "1.51"`)
	testenv.WantText(t, run(t, d, "{0.1,NaN,-Infinity}\n{1,16777217}\n", export.Config{Text: bars}), "1 value in column v had more digits")
}

func wantNoLoss(t *testing.T, log string) {
	t.Helper()
	if losses := lossesIn(log); losses != "" {
		t.Errorf("a loss is reported:\n%s", losses)
	}
}

// The type is made of the server's own functions for varchar, as an extension makes one of its library's.
func TestTheModifierOfAnUnknownTypeIsChecked(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL(`SET client_min_messages = error; CREATE TYPE tag;
		CREATE FUNCTION tag_in(cstring, oid, int) RETURNS tag LANGUAGE internal IMMUTABLE STRICT AS 'varcharin';
		CREATE FUNCTION tag_out(tag) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'varcharout';
		CREATE TYPE tag (INPUT = tag_in, OUTPUT = tag_out, TYPMOD_IN = varchartypmodin, TYPMOD_OUT = varchartypmodout, LIKE = text);
		CREATE FUNCTION fit(tag, int, boolean) RETURNS tag LANGUAGE internal IMMUTABLE STRICT AS 'varchar';
		CREATE CAST (tag AS tag) WITH FUNCTION fit AS IMPLICIT;
		CREATE TABLE t (v tag(3))`)
	wantNoLoss(t, run(t, d, "abc\n", export.Config{}))
	testenv.WantText(t, run(t, d, "abc\nabc  \n", export.Config{}), "1 value in column v changed to fit the modifier")
}

func TestAValueMustFitBehindTheStagingTable(t *testing.T) {
	t.Parallel()
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		d.SQL(testenv.Pick(d,
			"CREATE TABLE t (price DECIMAL(6,2), at DATETIME(0), more FLOAT(6,2)); CREATE TABLE stage (price DECIMAL(9,4), at DATETIME(6), more DOUBLE)",
			"CREATE TABLE t (price numeric(6,2), at timestamp(0), more numeric(6,2)[]); CREATE TABLE stage (price numeric, at timestamp, more numeric[])", ""))
		more := testenv.Pick(d, "%s\n", "{%s}\n", "")
		c := export.Config{StagingTable: "stage", Text: bars}
		refused(t, d, "1.505|2024-02-29 12:00:00|null\n", c, "column price", "would be rounded")
		refused(t, d, "1.5|2024-02-29 12:00:00.5|null\n", c, "column at", "would be rounded")
		refused(t, d, "1.5|null|"+fmt.Sprintf(more, "1.505"), c, "column more", "would be rounded")
		wantNoLoss(t, run(t, d, "1.5|2024-02-29 12:00:00|"+fmt.Sprintf(more, "1.5"), c))
		want(t, d, "SELECT price, at FROM t", "1.50,2024-02-29 12:00:00")
	})
}

func TestMySQLReplacesNothingInSilence(t *testing.T) {
	t.Parallel()
	eachPath(t, []string{testenv.MariaDB, testenv.MySQL}, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		d.SQL(`CREATE TABLE t (id INT PRIMARY KEY, y YEAR, e ENUM('on', 'it''s', 'a\\b', '1'), s SET('a', 'b'), b BINARY(2), f FLOAT(7,4), d DOUBLE(7,2), v TINYTEXT)`)
		c := export.Config{Text: bars}
		wantNoLoss(t, run(t, d, "1|0|it's|b,a|61 62|1.0E-4|-0.010000000000000009|a\n2|2000|a\\b||null|null|null|a\n3|00|1|a|null|null|null|a\n", c))
		want(t, d, "SELECT y, e, s, f, d FROM t ORDER BY id", `0000,it's,a,b,0.0001,-0.01 2000,a\b,,NULL,NULL 0000,1,a,NULL,NULL`)
		log := run(t, d, "4|69|ON|3|61|null|null|a\n5|null|2|a|null|null|null|a\n", c)
		testenv.WantText(t, log, "1 value in column y had two digits", "3 values in columns e, s matched a member", "1 value in column b had fewer bytes")
		refused(t, d, "6|null|on|a|null|1.5E-4|null|a\n", c, "column f", "would be rounded")
		refused(t, d, fmt.Sprintf("6|null|on|a|null|null|null|%-256s\n", "a"), c, "rows.csv:1: ", "'v'")
	})
}

func TestDigitsThatMySQLsJSONLosesAreCounted(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.MySQL)
	d.SQL("CREATE TABLE t (j JSON)")
	c := export.Config{Text: bars}
	wantNoLoss(t, run(t, d, `[0.30000000000000004, 18446744073709551615, 1.5000000000000000000, "a\" 1.2345678901234567891"]`, c))
	testenv.WantText(t, run(t, d, `{"a": -1.2345678901234567891}`+"\n18446744073709551617\n", c), "2 values in column j held a number with more digits")
}

func TestMariaDBsOtherSettingsChangeNoValue(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.MariaDB)
	d.SQL("CREATE TABLE t (id INT PRIMARY KEY, v VARCHAR(3), n TINYINT, paid TIMESTAMP NOT NULL); CREATE TABLE stage (id INT, v VARCHAR(3), n TINYINT, paid DATETIME)")
	upsert := export.Config{URL: "?sessionVariables=sql_mode=EMPTY_STRING_IS_NULL", UpdateKey: []string{"id"}, AllowInsert: true}
	wantNoLoss(t, run(t, d, "1,,1,2024-02-29 12:00:00\n", upsert))
	want(t, d, "SELECT v IS NULL FROM t", "0")
	refused(t, d, "2,a,300,2024-02-29 12:00:00\n", export.Config{URL: "?sessionVariables=max_error_count=0"}, "rows.csv:1: ", "Out of range")
	testenv.WantText(t, run(t, d, "1,a,1,null\n", upsert), "1 value in column paid held NULL")
	testenv.WantText(t, run(t, d, "2,a,1,null\n", export.Config{StagingTable: "stage"}), "1 value in column paid held NULL")
}

func TestSQLiteReplacesNothingInSilence(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.SQLite)
	d.SQL("CREATE TABLE t (r REAL, s STRING, v TEXT)")
	wantNoLoss(t, run(t, d, "Infinity,7,007\n1,1.5,NaN\nnull,0x7,a\n", export.Config{}))
	log := run(t, d, "NaN,007,a\n1,1.0,a\n", export.Config{})
	testenv.WantText(t, log, "1 value in column r held NaN", "2 values in column s looked like a number")
	want(t, d, "SELECT r IS NULL, s FROM t WHERE rowid > 1 ORDER BY rowid", "0,1.5 1,0x7 1,7 0,1")
}
