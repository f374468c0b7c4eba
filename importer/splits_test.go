package importer_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"sqoop/importer"
	"sqoop/internal/testenv"
)

// keyTypes lists awkward values, as SQL, for each type that a key may have.
func keyTypes(d *testenv.Database) map[string][]string {
	words := strings.Fields
	texts := []string{"''", "' '", "'a'", "'a '", "'A'", "'ä'", "'ß'", "'ss'", "'z''z'", "'%'", "'東京'", "'🙂'", "'$CONDITIONS'", "'10'", "'9'",
		"'" + strings.Repeat("é", 200) + "b'", "'" + strings.Repeat("é", 200) + "a'"}
	days := words("'1000-01-01' '1969-12-31' '2024-02-28' '2024-02-29' '2024-03-01' '9999-12-31'")
	times := []string{"'1970-01-02 00:00:00'", "'2021-11-07 06:30:00'", "'2021-11-07 07:30:00.000001'", "'2021-11-07 07:30:00.000002'", "'2038-01-01 00:00:00'"}
	types := map[string][]string{
		"BIGINT":           words("-9223372036854775808 -1 0 1 2 3 1000 9223372036854775807"),
		"DECIMAL(40,20)":   words("-99999999999999999999.99999999999999999999 0 0.00000000000000000001 0.00000000000000000002 1.5"),
		"FLOAT4":           words("-3.4e38 0 1e-37 0.1 0.10000001 16777216"),
		"DOUBLE PRECISION": words("-1.7976931348623157e308 0 1e-300 0.1 0.30000000000000004 1.7976931348623157e308"),
		"BOOLEAN":          words("TRUE FALSE"),
		"VARCHAR(300)":     texts,
	}
	maps.Copy(types, testenv.Pick(d,
		map[string][]string{
			"BIGINT UNSIGNED": words("0 1 9223372036854775808 18446744073709551614 18446744073709551615"),
			"BOOLEAN":         words("0 1 -5 100"), "BIT(9)": words("0 1 256 511"), "BIT(1)": words("0 1"), "YEAR": words("0 1901 2000 2155"),
			"DATE": append(days, "'0000-00-00'", "'2024-00-00'"), "DATETIME(6)": append(times, "0"), "TIMESTAMP(6) NULL": append(times, "0"),
			"TIME(3)": words("'-838:59:59' '-00:00:00.5' '00:00:00' '838:59:59'"), "ENUM('z','m','a')": words("'z' 'm' 'a'"),
			"VARBINARY(9)": words("X'' X'00' X'0000' X'27' X'5c' X'ff'"), "VARCHAR(300) CHARSET latin1": texts[:10],
		},
		map[string][]string{
			"DATE": append(days, "'infinity'", "'-infinity'", "'0044-03-15 BC'"), "TIMESTAMP": append(times, "'infinity'"), "TIMESTAMPTZ": times,
			"NUMERIC": words("'NaN' '-Infinity' 1e-30 1 1e40"), "FLOAT8": words("'NaN' 'Infinity' '-0' 0 1"), "TIME": words("'00:00' '12:00:00.5' '24:00'"),
			"UUID": words("md5('a')::uuid md5('b')::uuid md5('c')::uuid md5('d')::uuid"), "BYTEA": words(`'' '\x00' '\x27' '\xff'`),
			"JSON": words(`'1' '[]' '"a"'`), "MONEY": words("-5 0 1234.56"), "INT[]": words("'{}' '{1}' '{NULL}'"), `TEXT COLLATE "en-x-icu"`: texts,
		},
		map[string][]string{"DATE": days, "DATETIME": times, "INTEGER": words("1 2.5 'three' X'04' 100"), "": words("1 2.5 'three' X'04' 100")},
	))
	return types
}

func TestAnySplitPlanPartitionsAnyDataSet(t *testing.T) {
	testenv.Each(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		types := keyTypes(d)
		for i, sqlType := range slices.Sorted(maps.Keys(types)) {
			// Each value is there twice. The property picks its data set with a condition.
			table, values := fmt.Sprint("t", i), append(slices.Repeat(types[sqlType], 2), "NULL", "NULL")
			rows := make([]string, len(values))
			for id, value := range values {
				rows[id] = fmt.Sprintf("(%d, %s)", id, value)
			}
			d.SQL(fmt.Sprintf("%sCREATE TABLE %s (id INT PRIMARY KEY, k %s); INSERT INTO %[2]s VALUES %[4]s",
				testenv.Pick(d, "SET sql_mode = ''; ", "", ""), table, sqlType, strings.Join(rows, ", ")))
			if sqlType != "JSON" {
				d.SQL(fmt.Sprintf("%sCREATE INDEX %s_k ON %[2]s (k)", testenv.Pick(d, "SET sql_mode = ''; ", "", ""), table))
			}
			t.Run(sqlType, func(t *testing.T) {
				testenv.Check(t, 12, func(rt *rapid.T) { checkPartition(t, rt, d, table, len(values)) })
			})
		}
	})
}

func checkPartition(t *testing.T, rt *rapid.T, d *testenv.Database, table string, size int) {
	var ids []string
	for id := range size {
		if rapid.IntRange(0, 3).Draw(rt, "left out") < 3 {
			ids = append(ids, strconv.Itoa(id))
		}
	}
	config := importer.Config{
		URL: testenv.Pick(d, "?useSSL=false", "?sslmode=disable", ""), SplitBy: "k",
		Table: table, Columns: []string{"id"}, Where: "id IN (" + strings.Join(append(ids, "-1"), ", ") + ")",
		Mappers: rapid.SampledFrom([]int{3, 2, 7}).Draw(rt, "mappers"), Consistency: importer.ConsistencyNone,
		SplitStrategy: rapid.SampledFrom([]importer.SplitStrategy{importer.SplitEqual, importer.SplitBalanced}).Draw(rt, "strategy"),
	}
	if rapid.Bool().Draw(rt, "query") {
		// The key must be selected, but only the ids are compared.
		config.Query, config.SplitBy = fmt.Sprintf("SELECT id, k FROM %s x WHERE %s AND $CONDITIONS", table, config.Where), "x.k"
		config.Table, config.Where, config.Columns = "", "", nil
		if d.Engine == testenv.SQLite {
			config.JavaTypes = map[string]string{"k": "String"}
		}
	}
	o := try(t, d, config)
	var got []string
	for _, row := range o.rows {
		id, _, _ := strings.Cut(row, ",")
		got = append(got, id)
	}
	slices.Sort(ids)
	if o.err != nil || !slices.Equal(slices.Sorted(slices.Values(got)), ids) {
		rt.Fatalf("got %q, %v; want %q\n%s", got, o.err, ids, o.log)
	}
}

func TestMySQLTimestampsAcrossTheEndOfSummerTime(t *testing.T) {
	testenv.Each(t, mysqls, func(t *testing.T, d *testenv.Database) {
		// The servers' own zone repeats 01:00 to 02:00 from 06:00 UTC on.
		d.SQL(`CREATE TABLE t (id INT PRIMARY KEY, at TIMESTAMP NOT NULL, INDEX (at));
			INSERT INTO t SELECT n, TIMESTAMP '2021-11-07 00:00:00' + INTERVAL n MINUTE FROM ` + d.Series(1000))
		for _, mappers := range []int{11, 32} {
			run(t, d, importer.Config{URL: "?sessionVariables=time_zone='SYSTEM'", Columns: []string{"id"}, SplitBy: "at", Mappers: mappers}).
				wantQuery(t, d, "SELECT id FROM t")
		}
	})
}

func wantEven(t *testing.T, o outcome, parts int) {
	t.Helper()
	if sizes := o.sizes(); len(sizes) != parts || slices.Max(sizes) > len(o.rows)/parts*12/10 || len(slices.Compact(o.rows)) != len(slices.Concat(o.parts...)) {
		t.Errorf("the parts have %v rows\n%s", sizes, o.log)
	}
}

func TestBalancedSplits(t *testing.T) {
	const rows = 120_000
	testenv.Each(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id BIGINT PRIMARY KEY, word VARCHAR(9)); INSERT INTO t SELECT n, n FROM " + d.Series(rows-1) +
			"; INSERT INTO t VALUES (9000000000, 'last'); " + testenv.Pick(d, "ANALYZE TABLE t", "ANALYZE t", ""))
		testenv.WantText(t, run(t, d, importer.Config{}).log, "WARN", "got 119999 of the 120000 rows", "--split-strategy balanced")
		for _, config := range []importer.Config{{SplitStrategy: importer.SplitBalanced}, {SplitBy: "word"}} {
			o := run(t, d, config)
			wantEven(t, o, 4)
			if len(o.rows) != rows || strings.Contains(o.log, "uneven") {
				t.Errorf("got %d rows\n%s", len(o.rows), o.log)
			}
		}
		wantEven(t, run(t, d, importer.Config{SplitStrategy: importer.SplitBalanced, Where: "id <= 40"}), 4)
	})
}

func TestPostgresSplitsATableWithNoKeyByPages(t *testing.T) {
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL(`CREATE TABLE t (n int) PARTITION BY HASH (n); CREATE TABLE a PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE b PARTITION OF t FOR VALUES WITH (MODULUS 2, REMAINDER 1); INSERT INTO t SELECT generate_series(1, 50000)`)
	testenv.WantError(t, try(t, d, importer.Config{}).err, "No primary key", "--split-strategy balanced")
	o := run(t, d, importer.Config{SplitStrategy: importer.SplitBalanced})
	wantEven(t, o, 4)
	o.wantQuery(t, d, "SELECT n FROM t")
	testenv.WantError(t, try(t, d, importer.Config{SplitStrategy: importer.SplitBalanced, Consistency: importer.ConsistencyNone}).err, "one snapshot")
}

func TestSplitOptions(t *testing.T) {
	testenv.Each(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY, k INT, f FLOAT4); INSERT INTO t VALUES (1, 1, 0.1), (2, 2, 0.2), (3, 3, 0.3), (4, 4, 0.7), (5, NULL, NULL)")
		all, id := []string{"1", "2", "3", "4", "5"}, []string{"id"}
		for name, c := range map[string]struct {
			config importer.Config
			rows   []string
			parts  int
		}{
			"expression":        {importer.Config{Columns: id, SplitBy: "id % 2", Mappers: 2}, all, 2},
			"commented where":   {importer.Config{Columns: id, Where: "id < 3 -- early", Mappers: 2}, all[:2], 2},
			"bounds keep NULLs": {importer.Config{Columns: id, SplitBy: "k", BoundaryQuery: "SELECT 2, 3", Mappers: 1, Validate: importer.ValidateOrFail}, []string{"2", "3", "5"}, 2},
			"NULL bounds":       {importer.Config{Columns: id, SplitBy: "k", BoundaryQuery: "SELECT MIN(k), MAX(k) FROM t WHERE id < 0"}, all[4:], 1},
			"float bounds":      {importer.Config{Columns: id, SplitBy: "f", BoundaryQuery: "SELECT MIN(f), MAX(f) FROM t;"}, all, 4},
			"unselected key":    {importer.Config{Query: "SELECT id FROM t WHERE $CONDITIONS", SplitBy: "k", BoundaryQuery: "SELECT 1, 4", Mappers: 2}, all, 2},
			"unguarded OR":      {importer.Config{Query: `SELECT id FROM t WHERE id = 1 OR id > 1 AND \$CONDITIONS`, SplitBy: "ID"}, all, 1},
			"limit":             {importer.Config{Columns: id, Mappers: 1, SplitLimit: 2, Validate: importer.ValidateOrFail}, all, 2},
		} {
			o := run(t, d, c.config)
			o.want(t, slices.Clone(c.rows)...)
			if len(o.parts) != c.parts {
				t.Errorf("%s: the parts are %q", name, o.parts)
			}
		}
		for want, config := range map[string]importer.Config{
			"--split-by names idd, which is not a column (did you mean id?)": {SplitBy: "idd"},
			"or give --boundary-query":                                       {Query: "SELECT id FROM t WHERE $CONDITIONS", SplitBy: "k"},
			"more than one row":                                              {BoundaryQuery: "SELECT id, id FROM t"},
			"--columns names x; drop":                                        {Columns: []string{"x; drop"}},
			"--where failed on the table t":                                  {Where: "nonsense >"},
			"--where applies only to --table":                                {Query: "SELECT id FROM t WHERE $CONDITIONS", Where: "id = 1"},
			"can't make java.sql.Date of the":                                {JavaTypes: map[string]string{"id": "java.sql.Date"}},
			"has no exact form as int; give the":                             {JavaTypes: map[string]string{"f": "Integer"}},
		} {
			testenv.WantError(t, try(t, d, config).err, want)
		}
	})
}
