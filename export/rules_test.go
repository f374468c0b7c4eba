package export_test

import (
	"testing"

	"sqoop/export"
	"sqoop/internal/testenv"
)

func byID(allowInsert bool) export.Config {
	return export.Config{UpdateKey: []string{"id"}, AllowInsert: allowInsert}
}

func TestRulesSeeEveryRow(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL(`CREATE TABLE t (id int, v text); CREATE VIEW seen AS TABLE t;
		CREATE RULE known AS ON INSERT TO t WHERE EXISTS (SELECT FROM t WHERE id = NEW.id) DO INSTEAD UPDATE t SET v = NEW.v WHERE id = NEW.id;
		CREATE TABLE audited (id int PRIMARY KEY, v text); INSERT INTO audited VALUES (1, 'old'); CREATE TABLE audit (what text, id int);
		CREATE RULE i AS ON INSERT TO audited DO ALSO INSERT INTO audit VALUES ('insert', NEW.id);
		CREATE RULE u AS ON UPDATE TO audited DO ALSO INSERT INTO audit VALUES ('update', NEW.id)`)
	run(t, d, "1,a\n1,b\n2,a\n1,c\n", export.Config{Properties: rowsPerStatement("2")})
	run(t, d, "3,a\n3,b\n", export.Config{Table: "seen"})
	want(t, d, "SELECT * FROM t ORDER BY id", "1,c 2,a 3,b")

	upsert := byID(true)
	upsert.Table = "audited"
	wantNoLoss(t, run(t, d, "1,new\n2,new\n", upsert))
	wantNoLoss(t, run(t, d, "3,new\n", export.Config{Table: "audited"}))
	refused(t, d, "4,new\n3,again\n", export.Config{Table: "audited"}, "rows.csv:2: ", "duplicate")
	want(t, d, "SELECT * FROM audit ORDER BY id", "update,1 insert,2 insert,3")
}

func TestAnUpsertUpdatesAsUpdateWould(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL(`CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'old');
		CREATE FUNCTION mark() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.v = NEW.v || ' inserted'; RETURN NEW; END$$;
		CREATE TRIGGER m BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION mark();
		CREATE TRIGGER s BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();
		CREATE TABLE strict (id int PRIMARY KEY, v text, required int NOT NULL); INSERT INTO strict VALUES (1, 'old', 7)`)
	wantNoLoss(t, run(t, d, "1,new\n2,new\n", byID(true)))
	wantNoLoss(t, run(t, d, "1,new\n", byID(false)))
	want(t, d, "SELECT * FROM t ORDER BY id", "1,new 2,new inserted")

	partial := byID(true)
	partial.Table, partial.Columns = "strict", []string{"id", "v"}
	run(t, d, "1,new\n", partial)
	want(t, d, "TABLE strict", "1,new,7")
}

func TestATriggerLetsNoNullIntoAColumnThatForbidsIt(t *testing.T) {
	testenv.Each(t, []string{testenv.MariaDB, testenv.MySQL}, func(t *testing.T, d *testenv.Database) {
		t.Parallel()
		d.SQL(`CREATE TABLE t (id INT PRIMARY KEY, v INT NOT NULL); INSERT INTO t VALUES (1, 7), (2, 7); CREATE VIEW seen AS SELECT * FROM t;
			CREATE TRIGGER mend BEFORE UPDATE ON t FOR EACH ROW SET NEW.v = IF(NEW.id = 1, COALESCE(NEW.v, -1), NEW.v)`)
		for _, allowInsert := range []bool{false, true} {
			refused(t, d, "1,1\n2,null\n", byID(allowInsert), "rows.csv:2: ", "cannot be null", "nothing was written")
		}
		refused(t, d, "2,null\n", export.Config{Table: "seen", UpdateKey: []string{"id"}}, "cannot be null")
		testenv.WantText(t, run(t, d, "1,null\n2,2\n3,null\n", byID(false)), "1 of the 3 records matched no row")
		want(t, d, "SELECT * FROM t ORDER BY id", "1,-1 2,2")
	})
}

func TestARowThatAPolicyKeepsFromAnUpdateIsCounted(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL(`CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'old'), (2, 'old'); ALTER TABLE t ENABLE ROW LEVEL SECURITY;
		CREATE POLICY s ON t FOR SELECT USING (true); CREATE POLICY i ON t FOR INSERT WITH CHECK (true); CREATE POLICY u ON t FOR UPDATE USING (id = 1)`)
	account := d.NewAccount("SELECT, INSERT, UPDATE", "t")
	for _, allowInsert := range []bool{false, true} {
		c := byID(allowInsert)
		c.Username = account
		testenv.WantText(t, run(t, d, "1,new\n2,new\n3,new\n", c), "kept 1 fewer rows")
	}
	want(t, d, "SELECT * FROM t ORDER BY id", "1,new 2,old 3,new")
}

func TestIdentitiesPassThroughAStagingTable(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.Postgres)
	d.SQL("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, v text); CREATE TABLE stage (LIKE t)")
	run(t, d, "7,a\n", export.Config{StagingTable: "stage"})
	want(t, d, "TABLE t", "7,a")
}

func TestAViewOfSQLiteIsUpdatedThroughItsTriggers(t *testing.T) {
	t.Parallel()
	d := testenv.NewDatabase(t, testenv.SQLite)
	d.SQL(`CREATE TABLE base (id INT, v TEXT); INSERT INTO base VALUES (1, 'old'); CREATE VIEW t AS SELECT * FROM base;
		CREATE TRIGGER i INSTEAD OF INSERT ON t WHEN NEW.id < 9 BEGIN INSERT INTO base VALUES (NEW.id, NEW.v); END;
		CREATE TRIGGER u INSTEAD OF UPDATE ON t BEGIN UPDATE base SET v = NEW.v WHERE id = OLD.id; END`)
	wantNoLoss(t, run(t, d, "1,new\n2,new\n", byID(true)))
	testenv.WantText(t, run(t, d, "9,new\n", export.Config{}), "kept 1 fewer rows")
	want(t, d, "SELECT * FROM base ORDER BY id", "1,new 2,new")
}
