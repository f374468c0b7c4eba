package importer_test

import (
	"strings"
	"testing"

	"sqoop/importer"
	"sqoop/internal/testenv"
)

func wantNoWarning(t *testing.T, o outcome) {
	t.Helper()
	if strings.Contains(o.log, " WARN ") {
		t.Error(o.log)
	}
}

func TestTheServersWarningsAreReported(t *testing.T) {
	t.Parallel()
	testenv.Each(t, mysqls, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY, s TEXT); INSERT INTO t VALUES (1, REPEAT('x', 2000)), (2, '12abc')")
		concat := importer.Config{Query: "SELECT LENGTH(GROUP_CONCAT(s)) n FROM t WHERE $CONDITIONS", Mappers: 1}
		o := run(t, d, concat)
		o.want(t, "2006")
		wantNoWarning(t, o)

		concat.URL = "?sessionVariables=group_concat_max_len=10"
		testenv.WantText(t, run(t, d, concat).log, "warning 1260", "GROUP_CONCAT", "[server-warning]")
		concat.URL += ",max_error_count=0"
		testenv.WantText(t, run(t, d, concat).log, "max_error_count", "[server-warning]")

		o = run(t, d, importer.Config{Query: "SELECT id, CAST(s AS SIGNED) n FROM t WHERE $CONDITIONS", SplitBy: "id", Mappers: 2})
		if strings.Count(o.log, "warning 1292") != 1 {
			t.Errorf("want one line for both mappers:\n%s", o.log)
		}

		// Each row gets a note, and the server lists only one.
		wantNoWarning(t, run(t, d, importer.Config{
			URL:     "?sessionVariables=max_error_count=1",
			Query:   "SELECT TIME_TO_SEC(CONCAT('10:00:0', id, '.1234567')) n FROM t WHERE $CONDITIONS",
			Mappers: 1,
		}))
	})
}

func TestACharacterThatBecameAQuestionMarkIsCounted(t *testing.T) {
	t.Parallel()
	testenv.Each(t, mysqls, func(t *testing.T, d *testenv.Database) {
		d.SQL(`CREATE TABLE t (id INT PRIMARY KEY, big VARCHAR(9) CHARSET big5, russian TEXT CHARSET cp1251, u TEXT);
			INSERT INTO t VALUES (1, 'who?', 'why?', 'really?')`)
		wantNoWarning(t, run(t, d, importer.Config{Mappers: 1}))

		d.SQL("CREATE TABLE links (url TEXT); INSERT INTO links VALUES ('/find?q')")
		// No subquery may have this option.
		const unwrappable = "SELECT SQL_BUFFER_RESULT * FROM "
		wantNoWarning(t, run(t, d, importer.Config{Mappers: 1, Query: unwrappable + "links WHERE $CONDITIONS"}))
		testenv.WantText(t, run(t, d, importer.Config{Mappers: 1, Query: unwrappable + "t WHERE $CONDITIONS"}).log, "can't be checked")

		d.SQL("INSERT INTO t VALUES (2, X'3FC8FE', X'98', '中'), (3, NULL, X'C098', '')")
		for _, c := range []importer.Config{{Mappers: 2}, {Mappers: 1, Query: "SELECT * FROM t WHERE $CONDITIONS"}, {Mappers: 1, Direct: true}} {
			testenv.WantText(t, run(t, d, c).log, "3 values in columns big, russian held a character", "[unmapped-character]")
		}
		d.SQL("CREATE TABLE thai (v TEXT CHARSET tis620, u TEXT); INSERT INTO thai VALUES (X'A1DB', _utf8mb4 X'EFBFBD'), (X'A1', '')")
		testenv.WantText(t, run(t, d, importer.Config{Mappers: 1, Table: "thai"}).log, "1 value in column v held a character")

		o := run(t, d, importer.Config{Mappers: 1, Columns: []string{"u"}, Direct: true, ConnectorArgs: []string{"--default-character-set=latin1"}})
		testenv.WantText(t, o.log, "1 value in column u held a character")
	})
}

func TestAServerTimezoneThatIsNotTheSessionsIsReported(t *testing.T) {
	t.Parallel()
	testenv.Each(t, mysqls, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (at TIMESTAMP NULL); INSERT INTO t VALUES ('2024-01-01 12:00:00'), (NULL)")
		o := run(t, d, importer.Config{URL: "?serverTimezone=Asia/Tokyo", Mappers: 1})
		o.want(t, "2024-01-01 03:00:00.0", "null")
		testenv.WantText(t, o.log, "1 value in column at", "preserveInstants=false", "[server-time-zone]")
		// London agrees with the session only in winter.
		testenv.WantText(t, run(t, d, importer.Config{URL: "?serverTimezone=Europe/London", Mappers: 1}).log, "[server-time-zone]")

		for _, params := range []string{"UTC", "Asia/Tokyo&preserveInstants=false", "GMT%2B9&forceConnectionTimeZoneToSession=true"} {
			o = run(t, d, importer.Config{URL: "?serverTimezone=" + params, Mappers: 1})
			o.want(t, "2024-01-01 12:00:00.0", "null")
			wantNoWarning(t, o)
		}
	})
}

func TestColumnsNamesWhatSelectStarLeavesOut(t *testing.T) {
	t.Parallel()
	testenv.Each(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY" + testenv.Pick(d, ", h INT INVISIBLE DEFAULT 1", "", "") + "); INSERT INTO t (id) VALUES (7)")
		o := run(t, d, importer.Config{Columns: []string{"id", testenv.Pick(d, "H", "ctid", "rowid")}, Mappers: 1})
		o.want(t, testenv.Pick(d, "7,1", "7,(0,1)", "7,1"))
		for _, name := range []string{"missing", "t", "count"} {
			testenv.WantError(t, try(t, d, importer.Config{Columns: []string{"id", name}}).err, "--columns names "+name)
		}
	})
}
