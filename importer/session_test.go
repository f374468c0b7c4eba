package importer_test

import (
	"testing"

	"sqoop/importer"
	"sqoop/internal/testenv"
)

func TestTheURLCannotUndoTheSettingsThatKeepRows(t *testing.T) {
	t.Parallel()
	testenv.Each(t, mysqls, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2)")
		o := run(t, d, importer.Config{
			Username: d.NewAccount("SELECT", "t"),
			URL:      "?sessionVariables=autocommit=0,completion_type=1,sql_select_limit=1,div_precision_increment=7",
			Query:    "SELECT id, @@autocommit + 0 a, @@completion_type c, @@div_precision_increment d FROM t WHERE $CONDITIONS",
			Mappers:  1,
		})
		o.want(t, "1,1,NO_CHAIN,7", "2,1,NO_CHAIN,7")
	})
}

// The defaults are changed on a server of the test's own, since they apply to every session.
func TestAServersDefaultsLoseNoRow(t *testing.T) {
	t.Parallel()
	d := testenv.NewPrivateMariaDB(t)
	d.SQL(`CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3);
		SET GLOBAL autocommit = 0, sql_select_limit = 1, max_statement_time = 0.2, max_join_size = 1, tx_isolation = 'READ-UNCOMMITTED'`)
	d.Session().Run("BEGIN; INSERT INTO t VALUES (4)")
	o := run(t, d, importer.Config{Query: "SELECT id, SLEEP(0.1) s FROM t WHERE $CONDITIONS", Mappers: 1})
	o.want(t, "1,0", "2,0", "3,0")
}

func TestARolesDefaultsLoseNoRow(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL(`CREATE TABLE t AS SELECT n id, ARRAY[1] tags FROM generate_series(1, 500) n; CREATE INDEX ON t USING gin (tags);
		ALTER DATABASE ` + d.Name + ` SET gin_fuzzy_search_limit = 10; ALTER DATABASE ` + d.Name + ` SET enable_seqscan = off`)
	o := run(t, d, importer.Config{Columns: []string{"id"}, Where: "tags @> ARRAY[1]", Mappers: 1})
	o.wantQuery(t, d, "SELECT generate_series(1, 500)")
}
