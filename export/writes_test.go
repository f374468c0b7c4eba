package export_test

import (
	"fmt"
	"strings"
	"testing"

	"sqoop/export"
	"sqoop/internal/testenv"
)

func lines(count int, line func(i int) string) string {
	var text strings.Builder
	for i := 1; i <= count; i++ {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func TestTheLaterRowWins(t *testing.T) {
	eachPath(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		for _, key := range []string{" PRIMARY KEY", ""} {
			d.SQL("DROP TABLE IF EXISTS t; CREATE TABLE t (id INT" + key + ", v VARCHAR(9), kept INT DEFAULT 7); INSERT INTO t VALUES (0, 'old', 1), (1, 'old', 1), (9, 'old', 1)")
			// Each of several batches has each key more than once.
			content := lines(200, func(i int) string { return fmt.Sprintf("%d,v%d", i%4, i) })
			c := export.Config{Columns: []string{"id", "v"}, UpdateKey: []string{"ID"}, Properties: rowsPerStatement("10")}
			testenv.WantText(t, run(t, d, content, c), "100 of the 200 records matched no row", "Exported 200 records")
			want(t, d, "SELECT * FROM t ORDER BY id", "0,v200,1 1,v197,1 9,old,1")
			c.AllowInsert = true
			run(t, d, strings.ReplaceAll(content, "v", "w"), c)
			want(t, d, "SELECT * FROM t ORDER BY id", "0,w200,1 1,w197,1 2,w198,7 3,w199,7 9,old,1")
		}
		run(t, d, "null,a\nnull,b\n", export.Config{Columns: []string{"id", "v"}, UpdateKey: []string{"id"}, AllowInsert: true})
		want(t, d, "SELECT v FROM t WHERE id IS NULL ORDER BY v", "a b")
	})
}

func TestMappersThatBlockEachOther(t *testing.T) {
	eachPath(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES t (id))")
		chain := "0,null\n" + lines(3000, func(i int) string { return fmt.Sprintf("%d,%d", i, i-1) })
		c := export.Config{Properties: rowsPerStatement("20")}
		refused(t, d, chain+"5000,4000\n", c, "rows.csv:3002: ", "oreign key", "nothing was written")
		testenv.WantText(t, run(t, d, chain, c), "starting again on one connection")
		want(t, d, "SELECT COUNT(*) FROM t", "3001")

		d.SQL("CREATE TABLE u (id INT PRIMARY KEY)")
		c.Table = "u"
		refused(t, d, lines(2000, func(i int) string { return fmt.Sprint(i % 1000) }), c, "rows.csv:1", "uplicate", "nothing was written")
		want(t, d, "SELECT COUNT(*) FROM u", "0")
	})
}

func TestADeferredConstraintFailsBeforeAnyCommit(t *testing.T) {
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE t (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
	refused(t, d, lines(2000, func(i int) string { return fmt.Sprint(i % 1999) }), export.Config{Properties: rowsPerStatement("20")}, "duplicate", "nothing was written")
	want(t, d, "SELECT COUNT(*) FROM t", "0")
}

func TestWhatWasWrittenIsReported(t *testing.T) {
	content := lines(25, func(i int) string { return fmt.Sprint(i) }) + "3\n"
	periodic := map[string]string{"sqoop.export.records.per.statement": "5", "sqoop.export.statements.per.transaction": "2"}
	testenv.Each(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY)")
		refused(t, d, content, export.Config{Mappers: 1, Properties: periodic}, "rows.csv:26: ", "20 records were written", "rows.csv:1-20)")
		want(t, d, "SELECT COUNT(*) FROM t", "20")
	})
	d := testenv.NewDatabase(t, testenv.MariaDB)
	d.SQL("CREATE TABLE t (id INT PRIMARY KEY) ENGINE MyISAM; INSERT INTO t VALUES (0)")
	refused(t, d, content, export.Config{Properties: rowsPerStatement("10")}, "20 records were written", "MyISAM has no transactions", "it had 1 rows, and now has 26")
}

func TestGeneratedColumnsAndStaging(t *testing.T) {
	eachPath(t, testenv.Engines, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY, twice INT GENERATED ALWAYS AS (id * 2) STORED, v TEXT); CREATE TABLE stage (id INT, twice INT, v TEXT)")
		run(t, d, "1,99,a\n", export.Config{Validate: true})
		run(t, d, "2,b\n", export.Config{})
		refused(t, d, "3,6,c\n1,2,again\n", export.Config{StagingTable: "stage"}, "cannot move the rows")
		refused(t, d, "3,6,c\n", export.Config{StagingTable: "stage"}, "--clear-staging-table to delete its 2 rows")
		run(t, d, "3,6,c\n", export.Config{StagingTable: "stage", ClearStagingTable: true})
		want(t, d, "SELECT * FROM t UNION ALL SELECT * FROM stage ORDER BY 1", "1,2,a 2,4,b 3,6,c")
	})
}

func TestAnInvisibleColumnIsWrittenOnlyByName(t *testing.T) {
	testenv.Each(t, []string{testenv.MariaDB, testenv.MySQL}, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY, price DECIMAL(4,2) INVISIBLE, v TEXT); CREATE TABLE stage LIKE t")
		named := export.Config{Columns: []string{"id", "price", "v"}, StagingTable: "stage"}
		run(t, d, "1,1.5,a\n", named)
		run(t, d, "2,b\n", export.Config{})
		refused(t, d, "3,1.505,c\n", named, "would be rounded")
		want(t, d, "SELECT id, price, v FROM t ORDER BY id", "1,1.50,a 2,NULL,b")
	})
}

func TestCallsViewsAndTriggers(t *testing.T) {
	testenv.Each(t, testenv.Servers, func(t *testing.T, d *testenv.Database) {
		d.SQL("CREATE TABLE t (id INT PRIMARY KEY, v TEXT); CREATE VIEW seen AS SELECT * FROM t;" + testenv.Pick(d,
			"CREATE PROCEDURE put(k INT, w TEXT) INSERT INTO t VALUES (k, w)", "CREATE PROCEDURE put(k int, w text) LANGUAGE sql AS 'INSERT INTO t VALUES (k, w)'", ""))
		refused(t, d, "1,a\n2,b\n1,c\n", export.Config{Procedure: "put"}, "rows.csv:3: ", "nothing was written")
		run(t, d, "1,it's \\ ?\n2,null\n", export.Config{Procedure: "put"})
		run(t, d, "3,c\n", export.Config{Table: "seen"})
		run(t, d, "3,d\n", export.Config{UpdateKey: []string{"id"}, Username: d.NewAccount("SELECT, UPDATE", testenv.Pick(d, d.Name+".t", "t", ""))})
		want(t, d, "SELECT * FROM t ORDER BY id", `1,it's \ ? 2,NULL 3,d`)
		refused(t, d, "1\n", export.Config{Procedure: "missing"}, "procedure missing does not exist")
		if d.Engine == testenv.Postgres {
			d.SQL("CREATE FUNCTION drop_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'; CREATE TRIGGER d BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION drop_row()")
			refused(t, d, "9,x\n", export.Config{Validate: true}, "validation failed")
			testenv.WantText(t, run(t, d, "9,x\n", export.Config{}), "kept 1 fewer rows")
		}
	})
}
