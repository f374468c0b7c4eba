package export_test

import (
	"strings"
	"testing"

	"sqoop/export"
	"sqoop/internal/testenv"
)

func createMixed(d *testenv.Database) {
	d.SQL("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9), price DECIMAL(5,2), ok BOOLEAN, day DATE, at " + testenv.Pick(d, "DATETIME", "timestamp(0)", "TIMESTAMP") + ")")
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	const clean = "1,\"a\"\"\nb\",1.50,true,2024-02-09,2024-02-29 10:00:00.0\n2,,null,null,null,null\n"
	eachPath(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		createMixed(d)
		c := export.Config{Text: export.Text{EnclosedBy: `"`}}
		run(t, d, clean, c)
		expected := query(t, d, "SELECT * FROM t ORDER BY id")
		testenv.WantText(t, expected, "1,a\" b,1.5", ",2024-02-09,2024-02-29 10:00:00 2,,NULL,NULL,NULL,NULL")
		for _, change := range [][]string{
			{"1,\"", "\ufeff1,\""}, {".0\n", ".0\r\n\r\n"}, {"null\n", "null"}, {"true", "TRUE"}, {"true", "1"}, {"null", ""}, {"1.50", " +1.500 "}, {"1.50", `"15E-1"`},
			{" 10:00:00.0", "T10:00:00"}, {" 10:00:00.0", "T12:00:00+02:00"}, {" 10:00:00.0", " 10:00Z"}, {"2024-02-09", "2024/2/9"}, {"2024-02-09", "2024-02-09 00:00:00"}, {"2,,", "2.0,,"},
		} {
			d.SQL("DELETE FROM t")
			run(t, d, strings.ReplaceAll(clean, change[0], change[1]), c)
			want(t, d, "SELECT * FROM t ORDER BY id", expected)
		}
		d.SQL("DELETE FROM t; CREATE TABLE words (w TEXT)")
		c.Text.SkipLines = 1
		run(t, d, "ID,Name,price,ok,day,at\n"+clean, c)
		want(t, d, "SELECT * FROM t ORDER BY id", expected)
		run(t, d, "a\n\nnull\n", export.Config{Table: "words"})
		want(t, d, "SELECT COUNT(*), COUNT(w) FROM words", "3,2")
	})
}

func TestABadRecordIsNamed(t *testing.T) {
	const good = "1,a,1.5,true,2024-02-29,2024-02-29 10:00:00\n"
	second := func(old, changed string) string { return good + "2" + strings.Replace(good[1:], old, changed, 1) }
	eachPath(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		createMixed(d)
		for content, texts := range map[string][]string{
			"id,name,price,ok,day,at\n" + good:              {"rows.csv:1: ", "--skip-lines 1"},
			"Key,Label,Cost,Fine,When,Then\n" + good:        {"rows.csv:1: ", "--skip-lines 1"},
			strings.ReplaceAll(good, ",", "\t"):             {"1 fields", `--input-fields-terminated-by '\t'`},
			second("a", `"a,b"`):                            {"rows.csv:2: it has 7 fields", "--input-optionally-enclosed-by"},
			second("1.5", `\N`):                             {"column price", "--input-null-non-string"},
			second("1.5", "1.505"):                          {`rows.csv:2: column price: "1.505" would be rounded`},
			second("1.5", "1000"):                           {"rows.csv:2: ", "price"},
			second("a", "much too long"):                    {"rows.csv:2: ", "name"},
			second("a", "spaces          "):                 {"rows.csv:2: ", "name"},
			second("a", "\xe9"):                             {"rows.csv:2: its bytes are not UTF-8"},
			second("true", "maybe"):                         {"is not a boolean"},
			second("2024-02-29", "01/02/2024"):              {"column day", "ambiguous"},
			second("2024-02-29", "2023-02-29"):              {"is not a date"},
			second("2024-02-29", "2024-02-29 01:00"):        {"has a time of day"},
			second("10:00:00", "10:00:00.5"):                {"column at", "would be rounded"},
			good + "\n" + second("", "")[len(good):] + good: {"rows.csv:4: ", "uplicate"},
			"null" + good[1:]:                               {"rows.csv:1: ", "id"},
			"\xff\xfe1\x00,\x00":                            {"UTF-16"},
		} {
			refused(t, d, content, export.Config{}, append(texts, "nothing was written")...)
		}
		quoted := export.Config{Text: export.Text{EnclosedBy: `"`}}
		refused(t, d, strings.Replace(second("1.5", `"1,5"`), "a", "\"\n\"", 1), quoted, "rows.csv:3: ", "decimal comma")
		refused(t, d, second("a", `"a`), quoted, "rows.csv:2: a quote is never closed")
		want(t, d, "SELECT COUNT(*) FROM t", "0")

		d.SQL("CREATE TABLE floats (f " + testenv.Pick(d, "FLOAT", "real", "") + ")")
		log := run(t, d, "0.1\n1.0E10\n3.4028235E38\n16777217\n", export.Config{Table: "floats"})
		testenv.WantText(t, log, "1 value in column f had more digits")
	})
}

func TestAReferenceToALargeObjectIsCounted(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.SQLite)
	d.SQL("CREATE TABLE t (id INT, v TEXT)")
	log := run(t, d, "1|externalLob(lf,_lob/large_obj_attempt_0.lob,68,20000000)\n2|externalLob\n", export.Config{Text: bars})
	testenv.WantText(t, log, "1 value in column v held Apache Sqoop's reference", "[external-lob]")
}
