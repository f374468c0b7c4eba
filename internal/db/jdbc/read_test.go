package jdbc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

func TestMain(m *testing.M) { testenv.RunWithoutLeaks(m) }

// connectTo gives the connection a dialect of its own, which the test may change.
func connectTo(t *testing.T, d *testenv.Database, params string) *conn {
	t.Helper()
	url, err := db.ParseURL(d.URL+params, nil)
	testenv.Must(t, err)
	opened, err := Open(url, db.Options{
		Login:      db.Login{URL: url.Text, User: testenv.User, Password: testenv.Password},
		Env:        os.Environ(),
		Zone:       time.UTC,
		Properties: d.Properties,
	})
	testenv.Must(t, err)
	t.Cleanup(opened.Close)
	s := opened.(*source)
	own := *s.dialect
	s.dialect = &own
	connected, err := s.Connect(t.Context())
	testenv.Must(t, err)
	t.Cleanup(connected.Close)
	return connected.(*conn)
}

// readAll returns the quoted text of each value, or NULL.
func readAll(t *testing.T, c *conn, sql string) (values []string) {
	t.Helper()
	_, err := c.Read(t.Context(), db.Query{SQL: sql}, func(row []record.Value) error {
		for _, v := range row {
			text := "NULL"
			if !v.IsNull() {
				text = fmt.Sprintf("%q", v.String())
			}
			values = append(values, text)
		}
		return nil
	})
	testenv.Must(t, err)
	return values
}

func TestRawTextEqualsTheDriversStrings(t *testing.T) {
	const sql = `SELECT (-32768)::int2, (-2147483648)::int4, 9223372036854775807, 4000000000::oid, 1e-30, 'NaN'::numeric, 0.1::real,
		5e-324::float8, (-1234.56)::money, TRUE, B'1', B'101'::bit(3), 'ab'::char(4), 'x'::"char", ''::text, NULL::text, NULL::int, E'a\\b\n',
		'café'::varchar, repeat('x', 127), repeat('x', 128), repeat('x', 125) || 'é', '\x00ff'::bytea, '\x41'::bytea,
		'0044-03-15 BC'::date, 'infinity'::timestamp, '24:00'::time, '12:00+02'::timetz, '2024-10-27 00:30:00.000001+00'::timestamptz,
		'1 day'::interval, md5('a')::uuid, '{"a": "é"}'::jsonb, '{1,NULL}'::int[], ARRAY['\x00'::bytea], point(1, 2)`
	for _, test := range []struct{ name, params, setUp, sql string }{
		{name: "text", sql: sql},
		{name: "binary transfer", params: "?prepareThreshold=-1", sql: strings.Replace(sql, "'24:00'", "'23:00'", 1)},
		{name: "another encoding", params: "?allowEncodingChanges=true", setUp: "SET client_encoding = LATIN1", sql: "SELECT 'caf' || chr(233)"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := connectTo(t, testenv.NewDatabase(t, testenv.PostgresByJDBC), test.params)
			if test.setUp != "" {
				readAll(t, c, test.setUp)
			}
			got := readAll(t, c, test.sql)
			c.hasRawText = false
			want := readAll(t, c, test.sql)
			if len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestRawTextIsOnlyTakenFromPostgresDriver(t *testing.T) {
	t.Parallel()
	c := connectTo(t, testenv.NewDatabase(t, testenv.H2DB2), "")
	c.hasRawText = true
	// H2's getBytes gives an integer's four bytes.
	if got := readAll(t, c, "SELECT 65"); !slices.Equal(got, []string{`"65"`}) {
		t.Errorf("got %s", got)
	}
}

func TestRawTextMakesNoStrings(t *testing.T) {
	t.Parallel()
	// At its finest level, the driver logs each call of a getter.
	dir := t.TempDir()
	logFile := filepath.Join(dir, "calls")
	configFile := filepath.Join(dir, "logging.properties")
	config := "handlers=java.util.logging.FileHandler\norg.postgresql.level=FINEST\njava.util.logging.FileHandler.pattern=" + logFile
	testenv.Must(t, os.WriteFile(configFile, []byte(config), 0o600))
	d := testenv.NewDatabase(t, testenv.PostgresByJDBC)
	d.Properties[JavaOptionsKey] = "-Djava.util.logging.config.file=" + configFile
	c := connectTo(t, d, "")

	stringsSoFar := func() int {
		log, err := os.ReadFile(logFile)
		testenv.Must(t, err)
		return strings.Count(string(log), "getString columnIndex")
	}
	const sql = "SELECT n, 1.5, current_date, 'plain', 'café' FROM generate_series(1, 10) n"
	readAll(t, c, sql) // The driver looks the types up once.
	before := stringsSoFar()
	readAll(t, c, sql)
	if made := stringsSoFar() - before; made != 10 {
		t.Errorf("the driver made %d strings, and only the 10 that are not ASCII need one", made)
	}
}

func TestValuesOfEverySizeArriveWhole(t *testing.T) {
	t.Parallel()
	const chunk = 256 << 10 // as in Reply.java
	sizes := []int{0, 127, 128, chunk - 1, chunk, hugeBatch / 2, 2*chunk + 1, 1}
	var rows []string
	for _, size := range sizes {
		rows = append(rows, fmt.Sprintf("(%d)", size))
	}
	const sql = "SELECT rpad('', n, 'abcdefg'), n, rpad('', n, 'xyz')::bytea, TRUE FROM (VALUES %s) sizes (n)"
	c := connectTo(t, testenv.NewDatabase(t, testenv.PostgresByJDBC), "")
	count := 0
	_, err := c.Read(t.Context(), db.Query{SQL: fmt.Sprintf(sql, strings.Join(rows, ", "))}, func(row []record.Value) error {
		size := sizes[count]
		count++
		padded := func(pattern string) string { return strings.Repeat(pattern, size/len(pattern)+1)[:size] }
		for i, want := range []string{padded("abcdefg"), fmt.Sprint(size), padded("xyz"), "1"} {
			if row[i].IsNull() || row[i].String() != want {
				t.Errorf("size %d: column %d is %s", size, i, row[i].Quoted())
			}
		}
		isLastBatch := count == len(sizes)
		if readsAhead := c.unanswered > 0; readsAhead != (size < hugeBatch/2 && !isLastBatch) {
			t.Errorf("size %d: reading ahead is %t", size, readsAhead)
		}
		return nil
	})
	if err != nil || count != len(sizes) {
		t.Errorf("got %d rows, %v", count, err)
	}

	stop := errors.New("stop")
	_, err = c.Read(t.Context(), db.Query{SQL: fmt.Sprintf("SELECT repeat('x', %d)", hugeBatch)}, func([]record.Value) error { return stop })
	if !errors.Is(err, stop) || !slices.Equal(readAll(t, c, "SELECT 7"), []string{`"7"`}) {
		t.Errorf("the connection is out of step after a failure in a huge batch: %v", err)
	}
}

func TestARowThatIsCutShortIsMalformed(t *testing.T) {
	frame := request{shortBytes + 2, 'a', 'b', byte(kindNull)}.bytes(kindBytes, []byte("cd")).long(kindTimestamp, 1)
	frame = binary.BigEndian.AppendUint32(frame, 2000)
	frame = append(frame.long(kindLong, -5), shortBytes+1, 'e')
	readings := []reading{{kind: kindString}, {kind: kindString}, {kind: kindBytes}, {kind: kindTimestamp}, {kind: kindLong}, {kind: kindString}}
	for size := 1; size <= len(frame); size++ {
		var got []string
		err := decodeRows(&reply{rest: frame[:size]}, readings, make([]record.Value, len(readings)), func(row []record.Value) error {
			for _, v := range row {
				got = append(got, v.String())
			}
			return nil
		})
		if size < len(frame) && (!errors.Is(err, errMalformed) || got != nil) {
			t.Errorf("%d bytes gave %q, %v", size, got, err)
		}
		if size == len(frame) && (err != nil || !slices.Equal(got, []string{"ab", "", "cd", "1000002", "-5", "e"})) {
			t.Errorf("the whole row gave %q, %v", got, err)
		}
	}
}
