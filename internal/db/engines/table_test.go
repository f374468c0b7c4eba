package engines_test

import (
	"reflect"
	"strings"
	"testing"

	"sqoop/internal/testenv"
)

func TestMySQLDescribesATableAsItDoesAQueryOfIt(t *testing.T) {
	eachAtOnce(t, []string{testenv.MariaDB, testenv.MySQL}, func(t *testing.T, d *testenv.Database) {
		d.SQL(`CREATE TABLE t (a TINYINT(1), b BIT(1), c BIT(64), d INT(5) ZEROFILL NOT NULL, e BIGINT UNSIGNED NOT NULL,
			f DECIMAL(9, 2), g FLOAT(7, 3), h DOUBLE, i DATETIME(3), j TIMESTAMP(6) NULL, k TIME(2), l YEAR, m ENUM('x'),
			n SET('x'), o JSON, p TEXT CHARACTER SET latin1, q VARBINARY(3), r LONGBLOB, s POINT, u INT AS (a + 1),
			PRIMARY KEY (e, d)) ENGINE MyISAM`)
		proxied, _, _ := strings.Cut(d.Through(t, withOwnIDs), "?")
		for _, url := range []string{
			d.URL, proxied + "?useSSL=false", d.URL + "?useCompression=true",
			d.URL + "?sessionVariables=sql_mode=" + map[string]string{testenv.MariaDB: "ORACLE", testenv.MySQL: "ANSI"}[d.Engine],
		} {
			_, conn := connect(t, &testenv.Database{URL: url}, "")
			table, err := conn.Table(t.Context(), "t")
			testenv.Must(t, err)
			want, err := conn.Describe(t.Context(), "SELECT * FROM t")
			testenv.Must(t, err)
			want[3].NotNull = true
			want[4].NotNull = true
			if !reflect.DeepEqual(table.Columns, want) {
				t.Errorf("%s gives\n%+v\nand not\n%+v", url, table.Columns, want)
			}
			if strings.Join(table.PrimaryKey, " ") != "e d" || !strings.Contains(table.Unversioned, "MyISAM") || table.IsView {
				t.Errorf("%s gives %+v", url, table)
			}
		}
	})
}
