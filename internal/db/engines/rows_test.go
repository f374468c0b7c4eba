package engines_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

var mysqlServers = []string{testenv.MariaDB, testenv.MySQL}

// The driver decodes the rows of a compressed connection, so it is the oracle for our own reader.
const byDriver = "?useCompression=true"

var byOurReader = []string{"?useSSL=false", "?sslMode=REQUIRED"}

// shown is the same for both forms of a date, and otherwise shows a value's form too.
func shown(column record.Column, v record.Value) string {
	if moment, ok := v.DateTime(column.Type); ok && column.Type.IsDated() && !v.IsNull() {
		return fmt.Sprintf("%+v", moment)
	}
	if len(v.Bytes) > 1000 && v.Form == record.FormBytes {
		return fmt.Sprint(len(v.Bytes), " bytes, ", crc32.ChecksumIEEE(v.Bytes))
	}
	return fmt.Sprint(v.Form, " ", v.String())
}

// readShown reads a query as an import does. Unless it is typed, dates come as text, which is then compared as it is.
func readShown(t *testing.T, conn db.Conn, sql string, isTyped, asText bool) (lines []string) {
	t.Helper()
	columns, err := conn.Describe(t.Context(), sql)
	testenv.Must(t, err)
	query := db.Query{SQL: sql, AsText: slices.Repeat([]bool{asText}, len(columns)), LossCounter: new(record.LossCounter)}
	if isTyped {
		query.Columns = columns
	}
	_, err = conn.Read(t.Context(), query, func(row []record.Value) error {
		for i, column := range columns {
			if !isTyped || asText {
				column.Type = record.String
			}
			lines = append(lines, column.Name+": "+shown(column, row[i]))
		}
		return nil
	})
	testenv.Must(t, err)
	return append(lines, fmt.Sprint(query.LossCounter.Warnings()))
}

func wantSameLines(t *testing.T, what string, got, want []string) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, and the driver %d", what, len(got), len(want))
	}
	for i := range got {
		if got[i] != want[i] {
			t.Errorf("%s: got %q, and the driver %q", what, got[i], want[i])
		}
	}
}

// mysqlSamples has three values of each type.
var mysqlSamples = [][4]string{
	{"TINYINT", "-128", "127", "0"}, {"TINYINT UNSIGNED", "255", "128", "0"}, {"TINYINT(1)", "1", "5", "0"},
	{"SMALLINT", "-32768", "32767", "0"}, {"SMALLINT UNSIGNED", "65535", "1", "0"},
	{"MEDIUMINT", "-8388608", "8388607", "-1"}, {"MEDIUMINT UNSIGNED", "16777215", "1", "0"},
	{"INT", "-2147483648", "2147483647", "0"}, {"INT UNSIGNED", "4294967295", "1", "0"}, {"INT(6) ZEROFILL", "12", "1234567", "0"},
	{"BIGINT", "-9223372036854775808", "9223372036854775807", "0"},
	{"BIGINT UNSIGNED", "18446744073709551615", "9223372036854775807", "9223372036854775808"},
	{"FLOAT", "1.2345678", "-3.4e38", "1e-40"}, {"DOUBLE", "0.1", "-1.7e308", "5e-324"}, {"FLOAT(7,2)", "1.25", "-0.5", "0"},
	{"DECIMAL(65,30)", "-1.5", "1e30", "0"}, {"DECIMAL(6,2) ZEROFILL", "1.5", "9999.99", "0"},
	{"BIT(1)", "1", "0", "1"}, {"BIT(64)", "18446744073709551615", "256", "0"}, {"YEAR", "1901", "2155", "0"},
	{"DATE", "'0001-01-01'", "'9999-12-31'", "'2024-02-29'"}, {"DATE", "'0000-00-00'", "'2024-00-00'", "'2023-02-30'"},
	{"DATE", "'0000-01-01'", "'1582-10-10'", "'1969-12-31'"},
	{"DATETIME", "'0000-00-00 00:00:00'", "'2024-02-29 00:00:00'", "'9999-12-31 23:59:59'"},
	{"DATETIME(1)", "'0000-00-00 10:00:00.5'", "'1969-12-31 23:59:59.9'", "'2024-02-31 01:02:03'"},
	{"DATETIME(3)", "'2024-02-29 00:00:00.001'", "'2024-02-29 00:00:00'", "'0000-03-01 01:02:03.04'"},
	{"DATETIME(6)", "'0001-01-01 00:00:00.000001'", "'2024-02-29 12:00:00.999999'", "'0000-00-00'"},
	{"TIMESTAMP(6) NULL", "'1970-01-03 00:00:01'", "'2038-01-17 03:14:07.123456'", "'0000-00-00'"},
	{"TIME", "'-838:59:59'", "'838:59:59'", "'00:00:00'"}, {"TIME(2)", "'-00:00:00.01'", "'24:00:00'", "'00:00:00'"},
	{"TIME(6)", "'99:59:59.999999'", "'100:00:00.000010'", "'01:02:03'"},
	{"CHAR(5)", "''", "'é?'", "'a b'"}, {"VARCHAR(300)", "REPEAT('a', 250)", "REPEAT('b', 251)", "REPEAT('c', 252)"},
	{"MEDIUMTEXT", "REPEAT('a', 65535)", "REPEAT('b', 65536)", "REPEAT('c', 600000)"}, {"BINARY(2)", "X'00'", "X'7f01'", "''"},
	{"ENUM('a', 'b')", "'a'", "'b'", "''"}, {"SET('a', 'b')", "'a,b'", "'b'", "''"}, {"JSON", "'[1]'", "'{}'", "'null'"},
}

func TestOurMySQLReaderAgreesWithTheDriver(t *testing.T) {
	testenv.Each(t, mysqlServers, func(t *testing.T, d *testenv.Database) {
		var parts [4][]string
		for i, sample := range mysqlSamples {
			sample[0] = fmt.Sprintf("c%d %s", i, sample[0])
			for part, text := range sample {
				parts[part] = append(parts[part], text)
			}
		}
		list := func(part int) string { return "(" + strings.Join(parts[part], ", ") + ")" }
		d.SQL(fmt.Sprintf("SET sql_mode = 'ALLOW_INVALID_DATES'; CREATE TABLE t %s; INSERT INTO t VALUES %s, %s, %s; INSERT INTO t VALUES ()",
			list(0), list(1), list(2), list(3)))
		// More than 256 rows take the packets' numbers round.
		queries := []string{"SELECT *, NULL AS nothing FROM t", "SELECT * FROM t WHERE 1 = 0", "SELECT * FROM " + d.Series(1000)}
		for _, settings := range []string{"", "&serverTimezone=Asia/Tokyo&zeroDateTimeBehavior=ROUND"} {
			_, oracle := connect(t, d, byDriver+settings)
			for _, params := range byOurReader {
				_, conn := connect(t, d, params+settings)
				for _, sql := range queries {
					for _, way := range []struct{ isTyped, asText bool }{{}, {isTyped: true}, {isTyped: true, asText: true}} {
						wantSameLines(t, fmt.Sprintf("%s%s %+v", params, settings, way),
							readShown(t, conn, sql, way.isTyped, way.asText), readShown(t, oracle, sql, way.isTyped, way.asText))
					}
				}
			}
		}
	})
}

func TestATimeWithoutAFixedScaleKeepsItsFraction(t *testing.T) {
	testenv.Each(t, mysqlServers, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (seconds DOUBLE); INSERT INTO t VALUES (86400.25)")
		_, conn := connect(t, d, "?sessionVariables=time_zone='%2B00:00'")
		if got := scalar(t, conn, "SELECT FROM_UNIXTIME(seconds) FROM t"); got != "1970-01-02 00:00:00.250000" {
			t.Errorf("got %s", got)
		}
	})
}

func TestMySQLRowsAtThePacketsLimits(t *testing.T) {
	const full = 1<<24 - 1
	testenv.Each(t, mysqlServers, func(t *testing.T, d *testenv.Database) {
		// A row has two bytes before its value's length, which takes four bytes or nine.
		sizes := []int{db.InboxSize - 10, db.InboxSize - 9, full - 7, full - 6, full - 5, 1, 2*full - 11}
		var selects []string
		for _, size := range sizes {
			selects = append(selects, fmt.Sprintf("SELECT CAST(LEFT(REPEAT('0123456789abcdefg', %d), %d) AS BINARY) AS v", size/17+1, size))
		}
		_, conn := connect(t, d, byOurReader[0])
		for i, sql := range selects {
			want := []string{"v: " + shown(record.Column{}, record.Text(strings.Repeat("0123456789abcdefg", sizes[i]/17+1)[:sizes[i]])), "[]"}
			wantSameLines(t, sql, readShown(t, conn, sql, true, false), want)
		}
	})
}

// allocated returns the count and the bytes of what reading a query allocates.
func allocated(t *testing.T, conn db.Conn, sql string) (count, bytes uint64) {
	t.Helper()
	columns, err := conn.Describe(t.Context(), sql)
	testenv.Must(t, err)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = conn.Read(t.Context(), db.Query{SQL: sql, Columns: columns}, ignore)
	runtime.ReadMemStats(&after)
	testenv.Must(t, err)
	return after.Mallocs - before.Mallocs, after.TotalAlloc - before.TotalAlloc
}

func TestReadersAllocateNothingForARow(t *testing.T) {
	const rows = 20_000
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		sql := "SELECT s.*, 'text' AS word, CAST('2024-02-29' AS DATE) AS day FROM (SELECT * FROM " + d.Series(rows) + ") s"
		for _, params := range testenv.Pick(d, byOurReader, []string{"?sslmode=disable", "?sslmode=require"}, nil) {
			_, conn := connect(t, d, params)
			if count, _ := allocated(t, conn, sql); count > rows/10 {
				t.Errorf("%s: %d allocations for %d rows", params, count, rows)
			}
		}
		if d.Engine != testenv.Postgres {
			_, oracle := connect(t, d, byDriver)
			if count, _ := allocated(t, oracle, sql); count < rows {
				t.Errorf("the oracle made only %d allocations, so it may no longer be the driver", count)
			}
		}
	})
}

func TestLargeRowsShareOneBuffer(t *testing.T) {
	const size = 40 << 20
	testenv.Each(t, []string{testenv.MariaDB, testenv.Postgres}, func(t *testing.T, d *testenv.Database) {
		_, conn := connect(t, d, testenv.Pick(d, byOurReader[0], "?sslmode=disable", ""))
		_, bytes := allocated(t, conn, fmt.Sprintf("SELECT REPEAT('x', %d) AS v, s.* FROM (SELECT * FROM %s) s", size, d.Series(3)))
		// On MySQL the first packet is read before the row's size is known.
		if bytes > size+24<<20 {
			t.Errorf("three rows of %d bytes took %d", size, bytes)
		}
	})
}

func TestAConnectionCutInsideARowIsLost(t *testing.T) {
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		url := d.Through(t, func(client, server net.Conn) {
			testenv.Forward(client, server, func(to io.Writer, from io.Reader) {
				_, _ = io.CopyN(to, from, 3<<20)
				_ = client.Close()
			})
		})
		for _, size := range []int{100_000, 2 << 20} {
			_, conn := connect(t, &testenv.Database{URL: url}, "")
			sql := fmt.Sprintf("SELECT REPEAT('x', %d) FROM %s", size, d.Series(100))
			_, err := conn.Read(t.Context(), db.Query{SQL: sql}, func(row []record.Value) error {
				if row[0].String() != strings.Repeat("x", size) {
					t.Error("a part of a row was handed on")
				}
				return nil
			})
			if !errors.Is(err, db.ErrConnectionLost) {
				t.Errorf("rows of %d bytes: got %v", size, err)
			}
		}
	})
}

func TestPostgresRowsBetweenNotices(t *testing.T) {
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL(`CREATE FUNCTION noisy(n int) RETURNS int LANGUAGE plpgsql AS 'BEGIN IF n % 2 = 1 THEN RAISE NOTICE ''odd''; END IF; RETURN n; END'`)
	_, conn := connect(t, d, "")
	got, err := db.FirstColumn(db.Rows(t.Context(), conn, "SELECT noisy(n) FROM generate_series(1, 5) n"))
	if err != nil || strings.Join(got, "") != "12345" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAStatementThatCannotBePreparedLeavesTheSessionInStep(t *testing.T) {
	testenv.Each(t, mysqlServers, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (n INT)")
		_, conn := connect(t, d, "")
		// Were the last statement that could be prepared run again in its place, this would add a second row.
		_, _, err := db.Rows(t.Context(), conn, "INSERT INTO t VALUES (1)")
		testenv.Must(t, err)
		for sql, message := range map[string]string{
			"SELEKT 1": "syntax", "SELECT * FROM missing": "missing", "SELECT ?": "placeholder", "SELECT (SELECT 1 UNION SELECT 2)": "1 row",
		} {
			_, _, err := db.Rows(t.Context(), conn, sql)
			testenv.WantError(t, err, message)
			_, err = conn.Describe(t.Context(), "SELECT 1 FROM missing")
			testenv.WantError(t, err, "missing")
			if got := scalar(t, conn, "SELECT COUNT(*) FROM t"); got != "1" {
				t.Errorf("after %s, the table has %s rows", sql, got)
			}
		}
		if d.Engine == testenv.MariaDB {
			_, conn = connect(t, d, "?sessionVariables=sql_mode=ORACLE")
			_, _, err = db.Rows(t.Context(), conn, "SELECT :name FROM DUAL")
			testenv.WantError(t, err, "placeholder")
			if got := scalar(t, conn, "SELECT 7 FROM DUAL"); got != "7" {
				t.Errorf("got %s", got)
			}
		}
	})
}

// The server is asked for its warnings only if the result's last packet counts some.
func TestTheEndOfAResultCountsEveryWarning(t *testing.T) {
	testenv.Each(t, mysqlServers, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t AS SELECT 'a' AS word, s.* FROM (SELECT * FROM " + d.Series(500) + ") s")
		queries := []string{"SELECT CAST(word AS DECIMAL) FROM t", "SELECT GROUP_CONCAT(word) FROM t"}
		d.SQL("CREATE PROCEDURE joined() SELECT GROUP_CONCAT(word) FROM t")
		queries = append(queries, "CALL joined()")
		if d.Engine == testenv.MariaDB {
			queries = append(queries, "SELECT * FROM t LIMIT ROWS EXAMINED 10")
		}
		_, conn := connect(t, d, "?sessionVariables=group_concat_max_len=10")
		for _, sql := range queries {
			lines := readShown(t, conn, sql, true, false)
			testenv.WantText(t, sql+": "+lines[len(lines)-1], "gave warning")
		}
		// A constant may be worked out while the statement is prepared. The oracle asks for the warnings in any case.
		_, oracle := connect(t, d, byDriver)
		for _, sql := range []string{"SELECT 1 FROM t WHERE CAST('x' AS DATE) > 0", "SELECT CAST('x' AS DATE)", "SELECT 1 FROM t WHERE 'x' = 0"} {
			wantSameLines(t, sql, readShown(t, conn, sql, true, false), readShown(t, oracle, sql, true, false))
		}
	})
}
