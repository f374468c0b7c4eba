package export_test

import (
	"bytes"
	"cmp"
	"log/slog"
	"strings"
	"testing"
	"time"

	"sqoop/export"
	"sqoop/internal/db"
	"sqoop/internal/db/engines"
	"sqoop/internal/logline"
	"sqoop/internal/testenv"
)

// try exports into the table t. If c has no Dir, it gets a file rows.csv with the content.
func try(t *testing.T, d *testenv.Database, content string, c export.Config) (log string, err error) {
	t.Helper()
	var lines bytes.Buffer
	handler := &logline.Handler{}
	handler.Redirect(&lines)
	if c.Dir == "" {
		c.Dir = testenv.WriteFile(t, "rows.csv", content)
	}
	if c.Procedure == "" {
		c.Table = cmp.Or(c.Table, "t")
	}
	c.URL, c.Username, c.Password, c.Zone, c.Log = d.URL+c.URL, cmp.Or(c.Username, testenv.User), testenv.Password, cmp.Or(c.Zone, time.UTC), slog.New(handler)
	_, err = export.Run(t.Context(), c)
	return lines.String(), err
}

func run(t *testing.T, d *testenv.Database, content string, c export.Config) string {
	t.Helper()
	log, err := try(t, d, content, c)
	if err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	return log
}

func refused(t *testing.T, d *testenv.Database, content string, c export.Config, texts ...string) {
	t.Helper()
	_, err := try(t, d, content, c)
	testenv.WantError(t, err, texts...)
}

// query uses the server's own client, where there is one.
func query(t *testing.T, d *testenv.Database, sql string) string {
	t.Helper()
	if d.Engine != testenv.SQLite {
		return strings.NewReplacer("\t", ",", "\n", " ").Replace(d.SQL(sql))
	}
	source, err := engines.Open(db.Options{Login: db.Login{URL: d.URL}})
	testenv.Must(t, err)
	conn, err := source.Connect(t.Context())
	testenv.Must(t, err)
	defer conn.Close()
	rows, _, err := db.Rows(t.Context(), conn, sql)
	testenv.Must(t, err)
	var lines []string
	for _, row := range rows {
		var values []string
		for _, v := range row {
			if v.IsNull() {
				values = append(values, "NULL")
			} else {
				values = append(values, v.String())
			}
		}
		lines = append(lines, strings.Join(values, ","))
	}
	return strings.NewReplacer("\t", ",", "\n", " ").Replace(strings.Join(lines, " "))
}

func want(t *testing.T, d *testenv.Database, sql, rows string) {
	t.Helper()
	if got := query(t, d, sql); got != rows {
		t.Errorf("%s:\ngot  %.500q\nwant %.500q", sql, got, rows)
	}
}

// eachPath also runs a test on MariaDB without LOAD DATA.
func eachPath(t *testing.T, engines []string, test func(*testing.T, *testenv.Database)) {
	t.Helper()
	testenv.Each(t, engines, test)
	t.Run("INSERT", func(t *testing.T) {
		d := testenv.NewDatabase(t, testenv.MariaDB)
		d.URL += "?allowLoadLocalInfile=false"
		test(t, d)
	})
}

func rowsPerStatement(n string) map[string]string {
	return map[string]string{"sqoop.export.records.per.statement": n}
}
