package export_test

import (
	"testing"

	"sqoop/export"
	"sqoop/internal/testenv"
)

func strict(c export.Config) export.Config {
	if c.Properties == nil {
		c.Properties = map[string]string{}
	}
	c.Properties["sqoop.strict"] = "true"
	return c
}

// periodic commits each row.
func periodic(c export.Config) export.Config {
	c.Mappers = 1
	c.Properties = map[string]string{"sqoop.export.records.per.statement": "1", "sqoop.export.statements.per.transaction": "1"}
	return c
}

func TestStrictCommitsNothingAfterALoss(t *testing.T) {
	t.Parallel()
	const content = "1,0.5\n2,16777217\n3,0.5\n"
	testenv.Each(t, []string{testenv.MariaDB, testenv.Postgres}, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY, f FLOAT(24)); CREATE TABLE stage (id INT, f DOUBLE PRECISION);" + testenv.Pick(d,
			"CREATE PROCEDURE put(k INT, v FLOAT) INSERT INTO t VALUES (k, v)", "CREATE PROCEDURE put(k int, v real) LANGUAGE sql AS 'INSERT INTO t VALUES (k, v)'", ""))
		for _, c := range []export.Config{{}, {StagingTable: "stage"}, {Procedure: "put"}} {
			refused(t, d, content, strict(c), "--allow lost-digits", "nothing was written")
		}
		want(t, d, "SELECT COUNT(*) FROM t", "0")

		// The reader finds the loss, perhaps before the first row is committed.
		refused(t, d, content, strict(periodic(export.Config{})), "--allow lost-digits")
		want(t, d, "SELECT COUNT(*) FROM t WHERE id > 1", "0")

		d.SQL("DELETE FROM t; INSERT INTO t VALUES (1, 0), (3, 0)")
		refused(t, d, "1,1\n2,1\n3,1\n", strict(periodic(byID(false))), "--allow rows-unmatched", "1 records were written")
		want(t, d, "SELECT * FROM t ORDER BY id", "1,1 3,0")

		// Without --strict, the rows that a failed export leaves behind are reported too.
		log, err := try(t, d, "2,16777217\n3,0\n", periodic(export.Config{}))
		testenv.WantError(t, err, "uplicate")
		testenv.WantText(t, log, "Committed 1 records", "[lost-digits]")
	})
}

func TestStrictStopsAProcedureThatCommits(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.MariaDB)
	d.SQL("CREATE TABLE t (y YEAR, f FLOAT);\nDELIMITER //\nCREATE PROCEDURE put(y YEAR, f FLOAT) BEGIN INSERT INTO t VALUES (y, f); COMMIT; END //")
	refused(t, d, "69,1\n", strict(export.Config{Procedure: "put"}), "--allow value-replaced")
	refused(t, d, "1969,16777217\n", strict(export.Config{Procedure: "put"}), "--allow lost-digits")
	want(t, d, "SELECT COUNT(*) FROM t", "0")
}

func TestRowsThatAreLostInTheMoveFromStagingAreCounted(t *testing.T) {
	t.Parallel()
	testenv.Each(t, []string{testenv.Postgres, testenv.SQLite}, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT); CREATE TABLE stage (id INT);" + testenv.Pick(d, "",
			"CREATE RULE odd AS ON INSERT TO t WHERE NEW.id = 2 DO INSTEAD NOTHING",
			"CREATE TRIGGER odd BEFORE INSERT ON t WHEN NEW.id = 2 BEGIN SELECT RAISE(IGNORE); END"))
		c := export.Config{StagingTable: "stage", ClearStagingTable: true}
		refused(t, d, "1\n2\n", strict(c), "--allow rows-discarded", "it has none of them")
		want(t, d, "SELECT COUNT(*) FROM t", "0")
		testenv.WantText(t, run(t, d, "1\n2\n", c), "kept 1 fewer rows")
		c.Validate = true
		refused(t, d, "1\n2\n", c, "validation failed")
	})
}
