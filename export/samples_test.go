package export_test

import (
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/testenv"
)

// dice make values, as the text that servers read. They favour the edges.
type dice struct{ *rand.Rand }

// drawn is a type's modifier, which may be empty, and a source of values that fit it.
type drawn struct {
	modifier string
	value    func() string
}

func (r dice) of(choices ...string) string { return choices[r.IntN(len(choices))] }

// oneOf is a type without a modifier that has these values.
func (r dice) oneOf(choices ...string) drawn {
	return drawn{value: func() string { return r.of(choices...) }}
}

// edgy is an edge one time in five.
func (r dice) edgy(usual string, edges ...string) string {
	if r.IntN(5) == 0 {
		return r.of(edges...)
	}
	return usual
}

// sized is a modifier from low to high, or none.
func (r dice) sized(low, high int) string {
	return r.edgy(fmt.Sprintf("(%d)", low+r.IntN(high-low+1)), "")
}

func (r dice) repeated(count int, choices ...string) string {
	var text strings.Builder
	for range count {
		text.WriteString(r.of(choices...))
	}
	return text.String()
}

func (r dice) integers(bits int, isSigned bool) drawn {
	return drawn{value: func() string {
		if !isSigned {
			return r.of("0", "1", fmt.Sprint(uint64(math.MaxUint64)>>(64-bits)), fmt.Sprint(r.Uint64()>>(64-bits)))
		}
		return r.of("0", "-1", fmt.Sprint(int64(math.MaxInt64)>>(64-bits)), fmt.Sprint(int64(math.MinInt64)>>(64-bits)), fmt.Sprint(r.Int64()>>(64-bits)))
	}}
}

// decimals take a scale that may be negative, or larger than the precision.
func (r dice) decimals(precision, scale int) drawn {
	return drawn{modifier: fmt.Sprintf("(%d,%d)", precision, scale), value: func() string {
		digits := r.of(strings.Repeat("9", precision), "1", "0", r.repeated(1+r.IntN(precision), "0", "1", "4", "5", "7", "9"))
		digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits + strings.Repeat("0", max(-scale, 0))
		if scale > 0 {
			digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
		}
		return r.of("", "-") + digits
	}}
}

func (r dice) floats(bits int, edges ...string) drawn {
	edges = append(edges, "0", "0.1", "1e7", "1e-3", "16777216", "1e23")
	if bits == 32 {
		edges = append(edges, "3.4028234e38", "1.1754944e-38", "1e-45")
	} else {
		edges = append(edges, "1.7976931348623157e308", "2.2250738585072014e-308", "5e-324")
	}
	return drawn{value: func() string {
		return r.of(r.of(edges...), strconv.FormatFloat(r.NormFloat64()*math.Pow10(r.IntN(60)-30), 'e', -1, bits))
	}}
}

func (r dice) text() string {
	usual := r.repeated(1+r.IntN(6), "a", "B", " ", "7", "é", "€", "'", `\`, "N")
	return r.edgy(usual, "", " ", "null", "NULL", `\N`, "a,b", `"`, "a\nb", "\r", "\t", "\x01", "😀", "end ", "\ufeff", "007", "1e3")
}

func (r dice) texts(modifier string) drawn { return drawn{modifier: modifier, value: r.text} }

func (r dice) hex() string {
	return r.edgy(r.repeated(1+r.IntN(6), "00", "0a", "2c", "5c", "61", "80", "ff"), "", "6e756c6c", "20")
}

func (r dice) day(edges ...string) string {
	usual := time.Unix(r.Int64N(2e9)+1e6, 0).UTC().Format(time.DateOnly)
	// The last three have a day, a midnight or an hour that one of the test's zones skipped or repeated.
	return r.edgy(usual, append(edges, "1970-01-02", "2011-12-30", "2018-11-04", "2019-02-16")...)
}

func (r dice) clock() string {
	return r.of("00:00:00", "00:30:00", "23:30:00", "12:34:56") + r.of("", "", ".5", ".123", r.of(".000001", ".499999"))
}

func (r dice) moments(modifier string, edges ...string) drawn {
	return drawn{modifier: modifier, value: func() string { return r.day(edges...) + " " + r.clock() }}
}

// orEdge adds values that follow no pattern.
func (r dice) orEdge(d drawn, edges ...string) drawn {
	return drawn{modifier: d.modifier, value: func() string { return r.edgy(d.value(), edges...) }}
}

var oldDays = []string{"0001-01-01", "0999-12-31", "1582-10-04", "1582-10-10", "1899-12-31", "1969-12-31", "9999-12-31"}

func newSample(declaration string, value func() string) sample {
	s := sample{declaration: declaration}
	for range sampleRows {
		s.values = append(s.values, value())
	}
	return s
}

// wantCovered fails for a type in the server's catalog that has no values here.
func wantCovered(t *testing.T, catalog string, types map[string]drawn) []string {
	t.Helper()
	listed := testenv.Lines(catalog)
	if len(listed) < 10 {
		t.Fatalf("the catalog lists only %q", listed)
	}
	for _, name := range listed {
		if _, isCovered := types[name]; !isCovered {
			t.Fatalf("the server has the type %s, and this test has no values for it", name)
		}
	}
	return listed
}

func postgresTypes(r dice) map[string]drawn {
	bits := func(count int) func() string { return func() string { return r.repeated(count, "0", "1") } }
	precision, width := 1+r.IntN(50), 1+r.IntN(2)*r.IntN(70)
	days := append([]string{"12345-01-01"}, oldDays...)
	json := r.oneOf(`{"a": [1, 2.50, null], "b": "x\ny"}`, `null`, `"é"`, `1e400`, `[]`)
	types := map[string]drawn{
		"bool": r.oneOf("t", "f"), "int2": r.integers(16, true), "int4": r.integers(32, true), "int8": r.integers(64, true),
		"oid": r.integers(32, false), "xid": r.integers(32, false), "cid": r.integers(32, false), "xid8": r.integers(63, false),
		"float4": r.floats(32, "NaN", "Infinity", "-Infinity", "-0"), "float8": r.floats(64, "NaN", "Infinity", "-Infinity", "-0"),
		"numeric": r.orEdge(r.decimals(precision, r.IntN(precision+8)-4), "NaN", "0"),
		"money":   r.orEdge(drawn{value: r.decimals(15, 2).value}, "92233720368547758.07", "10000000"),
		"text":    r.texts(""), "name": r.texts(""), "refcursor": r.texts(""), "varchar": r.texts(r.sized(1, 9)), "bpchar": r.texts(r.sized(1, 9)),
		"char": r.oneOf("a", "", `\`, `\303`), "bytea": {value: func() string { return `\x` + r.hex() }},
		"bit": {modifier: fmt.Sprintf("(%d)", width), value: bits(width)}, "varbit": {modifier: r.sized(1, 9), value: bits(r.IntN(9))},
		"date":        r.orEdge(drawn{value: func() string { return r.day(days...) }}, "infinity", "-infinity", "0044-03-15 BC"),
		"timestamp":   r.orEdge(r.moments(r.sized(0, 6), days...), "infinity", "-infinity", "0044-03-15 12:00 BC"),
		"timestamptz": r.orEdge(r.moments(r.sized(0, 6), days...), "infinity", "2019-02-17 02:30Z", "2019-02-17 01:30Z", "0044-03-15 12:00 BC"),
		"time":        r.orEdge(drawn{modifier: r.sized(0, 6), value: r.clock}, "24:00:00"),
		"timetz":      {modifier: r.sized(0, 6), value: func() string { return r.clock() + r.of("+00", "-15:59", "+05:30:15") }},
		"interval": {
			modifier: r.of("", "(0)", "(3)", " year", " day", " hour to minute", " minute to second(2)", " day to second"),
			value:    r.oneOf("0", "1 year 2 mons 3 days 04:05:06.789", "-1 day +25:00:00", "178000000 years", "-0.000001 s").value,
		},
		"uuid": r.oneOf("00000000-0000-0000-0000-000000000000", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"), "json": json, "jsonb": json,
		"jsonpath": r.oneOf(`$.a[*] ? (@ > 1)`, `$`), "xml": r.oneOf(`<a b="c">d &amp; é</a>`, "", "text"),
		"inet": r.oneOf("192.0.2.1", "192.0.2.1/24", "2001:db8::1"), "cidr": r.oneOf("192.0.2.0/24", "::/0"),
		"macaddr": r.oneOf("08:00:2b:01:02:03"), "macaddr8": r.oneOf("08:00:2b:01:02:03:04:05"),
		"point": r.oneOf("(0.1,1e300)", "(NaN,-0)"), "line": r.oneOf("{1,-1,0.30000000000000004}"), "lseg": r.oneOf("[(0,0),(1,1.5)]"), "box": r.oneOf("(1,1),(0,0)"),
		"path": r.oneOf("[(0,0),(1,1)]", "((0,0),(1,1))"), "polygon": r.oneOf("((0,0),(1,1),(1,0))"), "circle": r.oneOf("<(0,0),0.1>"),
		"tsvector": r.oneOf("'a b':1A,2 c", ""), "tsquery": r.oneOf("a & !b:*", "a <-> b"), "pg_lsn": r.oneOf("0/0", "FFFFFFFF/FFFFFFFF"), "tid": r.oneOf("(0,1)"),
		"pg_snapshot": r.oneOf("10:20:10,14"), "txid_snapshot": r.oneOf("10:20:"), "aclitem": r.oneOf("=r/" + testenv.User),
		"int2vector": r.oneOf("1 2", "3"), "oidvector": r.oneOf("1 2", "3"),
		"regclass": r.oneOf("pg_class", "-"), "regcollation": r.oneOf(`"C"`), "regconfig": r.oneOf("english"), "regdictionary": r.oneOf("simple"),
		"regnamespace": r.oneOf("public"), "regoper": r.oneOf("||/"), "regoperator": r.oneOf("+(integer,integer)"), "regproc": r.oneOf("now"),
		"regprocedure": r.oneOf("abs(integer)"), "regrole": r.oneOf(testenv.User), "regtype": r.oneOf("integer", "text[]"),
	}
	for name, bounds := range map[string]string{
		"int4": "-1,7", "int8": ",9223372036854775806", "num": "0.10,1e30", "date": "2024-02-29,infinity",
		"ts": `"2024-02-29 12:00:00.000001",`, "tstz": `"1800-01-01 00:00+03","2024-02-29 12:00Z"`,
	} {
		types[name+"range"] = r.oneOf("empty", "["+bounds+")", "("+bounds+"]")
		types[name+"multirange"] = r.oneOf("{}", "{["+bounds+")}")
	}
	return types
}

// postgresSamples has each type as it is, and some of them in an array, a domain or a row.
func postgresSamples(t *testing.T, d *testenv.Database, r dice) []sample {
	t.Helper()
	// The types that are left out hold statistics, parse trees and index entries, and take no input.
	listed := wantCovered(t, d.SQL(`SELECT typname FROM pg_type WHERE typnamespace = 'pg_catalog'::regnamespace AND typtype IN ('b', 'r', 'm')
		AND typinput <> 'array_in'::regproc AND typname !~ '^(pg_(node_tree|ndistinct|dependencies|mcv_list|brin_.*)|gtsvector)$' ORDER BY 1`), postgresTypes(r))
	hasModifier := testenv.Lines(d.SQL("SELECT typname FROM pg_type WHERE typmodin <> 0"))
	samples := []sample{
		newSample("numeric", r.oneOf("0", "1.50", "-1e-30", "1e40", "'NaN'", "'Infinity'").value),
		newSample("mood", r.oneOf("''", "'a b'", "'null'").value),
	}
	samples[1].setup = "CREATE TYPE mood AS ENUM ('', 'a b', 'null');"
	for _, name := range listed {
		wrappers := []string{"none"}
		if slices.Contains(hasModifier, name) {
			wrappers = []string{"none", "array", "domain", "row"}
		} else if r.IntN(4) == 0 {
			wrappers = append(wrappers, r.of("array", "domain", "row"))
		}
		for _, wrapper := range wrappers {
			samples = append(samples, wrapped(name, postgresTypes(r)[name], wrapper))
		}
	}
	return samples
}

func wrapped(name string, d drawn, wrapper string) sample {
	declaration, own := name+d.modifier, name+"_"+wrapper
	if name == "char" {
		declaration = `"char"`
	}
	value := func() string { return db.Enclose("'", d.value()) + "::" + declaration }
	switch wrapper {
	case "array":
		return newSample(declaration+"[]", func() string { return "ARRAY[" + value() + ", " + value() + "]" })
	case "domain":
		s := newSample(own, value)
		s.setup = "CREATE DOMAIN " + own + " AS " + declaration + ";"
		return s
	case "row":
		s := newSample(own, func() string { return "ROW(NULL, " + value() + ")" })
		s.setup = "CREATE TYPE " + own + " AS (a int, b " + declaration + ");"
		return s
	default:
		return newSample(declaration, value)
	}
}

// as makes SQL of a type's values.
func as(format string, d drawn) drawn {
	return drawn{modifier: d.modifier, value: func() string { return fmt.Sprintf(format, d.value()) }}
}

// hexed does so for text, which may hold any character.
func hexed(format string, d drawn) drawn {
	return drawn{modifier: d.modifier, value: func() string { return fmt.Sprintf(format, hex.EncodeToString([]byte(d.value()))) }}
}

func mysqlTypes(r dice, engine string) map[string]drawn {
	const quoted, utf8, bytes = "'%s'", "_utf8mb4 X'%s'", "X'%s'"
	length := func() string { return fmt.Sprintf("(%d)", 1+r.IntN(9)) }
	charset := func() string {
		return r.of("", "", " CHARACTER SET latin1", " CHARACTER SET utf16", " CHARACTER SET utf8mb3")
	}
	precision, width := 1+r.IntN(65), 1+r.IntN(64)
	days := append([]string{"0000-00-00", "2024-00-00", "0000-01-01"}, oldDays...)
	types := map[string]drawn{
		"boolean": r.oneOf("0", "1", "0", "1", "2", "-1"), "bit": {modifier: fmt.Sprintf("(%d)", width), value: r.integers(width, false).value},
		"bit(1)": r.oneOf("0", "1"), "bit(64)": r.integers(64, false), "year": r.oneOf("0", "1901", "2000", "2155"),
		"decimal": r.decimals(precision, r.IntN(min(precision, 30)+1)), "decimal(9,2) zerofill": {value: r.decimals(9, 2).value},
		"float": r.floats(32), "double": r.floats(64), "float ": r.decimals(7, r.IntN(8)), "double ": r.decimals(20, r.IntN(18)),
		"date":     as(quoted, drawn{value: func() string { return r.day(days...) }}),
		"datetime": as(quoted, r.moments(r.sized(0, 6), days...)), "timestamp": as(quoted, r.moments(r.sized(0, 6)+" NULL", "0000-00-00", "2038-01-18")),
		"time": as(quoted, r.orEdge(drawn{modifier: r.sized(0, 6), value: r.clock}, "838:59:59", "-838:59:59", "-00:00:00.5", "24:00:00")),
		"char": hexed(utf8, r.texts(length()+charset())), "varchar": hexed(utf8, r.texts(length()+charset())),
		"binary": as(bytes, drawn{modifier: length(), value: r.hex}), "varbinary": as(bytes, drawn{modifier: length(), value: r.hex}),
		"enum": {modifier: `('2', '1', '', 'it''s', 'a\\b', 'É')`, value: func() string { return r.edgy(fmt.Sprint(1+r.IntN(6)), "0") }},
		"set":  {modifier: `('2', '1', 'it''s', 'a b')`, value: func() string { return fmt.Sprint(r.IntN(16)) }},
		"json": hexed(utf8, r.oneOf(`{"a": [1, 2.50, null], "b": "x\ny"}`, `null`, `"é"`, `18446744073709551615`, `0.1`)),
	}
	for name, bits := range map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64} {
		types[name], types[name+" unsigned"], types[name+" zerofill"] = r.integers(bits, true), r.integers(bits, false), r.integers(bits, false)
	}
	for _, size := range []string{"tiny", "", "medium", "long"} {
		types[size+"text"], types[size+"blob"] = hexed(utf8, r.texts(charset())), as(bytes, drawn{value: r.hex})
	}
	for name, text := range map[string]string{
		"geometry": "POINT(1 2)", "point": "POINT(0.1 1e300)", "linestring": "LINESTRING(0 0, 1 1)", "polygon": "POLYGON((0 0, 1 1, 1 0, 0 0))",
		"multipoint": "MULTIPOINT(0 0, 1 1)", "multilinestring": "MULTILINESTRING((0 0, 1 1))", "multipolygon": "MULTIPOLYGON(((0 0, 1 1, 1 0, 0 0)))",
		"geometrycollection": "GEOMETRYCOLLECTION(POINT(1 2))",
	} {
		types[name] = r.oneOf("ST_GeomFromText('"+text+"')", "ST_GeomFromText('"+text+"', 3857)")
	}
	if engine == testenv.MariaDB {
		types["inet4"], types["inet6"] = as(quoted, r.oneOf("0.0.0.0", "192.0.2.1")), as(quoted, r.oneOf("::", "2001:db8::1", "::ffff:192.0.2.1"))
		types["uuid"] = as(quoted, r.oneOf("00000000-0000-0000-0000-000000000000", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"))
	} else {
		types["vector"] = drawn{modifier: "(3)", value: r.oneOf("STRING_TO_VECTOR('[0.1, -2, 3e30]')", "STRING_TO_VECTOR('[1]')").value}
	}
	return types
}

// mysqlSamples checks its list against what these servers have for a catalog: the types' plugins, and the types of their own tables.
func mysqlSamples(t *testing.T, d *testenv.Database, r dice) []sample {
	t.Helper()
	types := mysqlTypes(r, d.Engine)
	wantCovered(t, d.SQL(`SELECT LOWER(plugin_name) FROM information_schema.plugins WHERE plugin_type = 'DATA TYPE';
		SELECT DISTINCT data_type FROM information_schema.columns WHERE table_schema = 'mysql'`), types)
	return samplesOf(types)
}

func samplesOf(types map[string]drawn) []sample {
	var samples []sample
	for _, name := range slices.Sorted(maps.Keys(types)) {
		samples = append(samples, newSample(name+types[name].modifier, types[name].value))
	}
	return samples
}

// sqliteSamples has a declaration for each affinity, and for each type that we make of one. SQLite has no catalog of types.
func sqliteSamples(_ *testing.T, _ *testenv.Database, r dice) []sample {
	const quoted, text = "'%s'", "CAST(X'%s' AS TEXT)"
	precision := 1 + r.IntN(18)
	seconds := func() string { return r.day(oldDays...) + " " + r.clock() }
	return samplesOf(map[string]drawn{
		"integer": r.integers(64, true), "tinyint": r.integers(64, true), "boolean": r.oneOf("0", "1", "0", "1", "2"),
		"real": r.floats(64, "9e999", "-9e999"), "float": r.floats(64), "double": r.floats(64),
		"decimal": r.decimals(precision, r.IntN(precision+1)), "numeric": r.oneOf("0", "1.5", "-9223372036854775808", "1e30", "0.1"),
		"text": hexed(text, r.texts("")), "varchar": hexed(text, r.texts(r.sized(1, 9))), "clob": hexed(text, r.texts("")),
		"string": hexed(text, r.texts("")), "json": r.oneOf(`'{"a": 1}'`, "1", "1.5", "'true'"), "": r.oneOf("1", "1.5", "'a'", "X'61'"),
		"blob": as("X'%s'", drawn{value: r.hex}), "date": as(quoted, drawn{value: func() string { return r.day(oldDays...) }}),
		"datetime": as(quoted, drawn{value: seconds}), "timestamp": as(quoted, drawn{value: seconds}), "time": as(quoted, drawn{value: r.clock}),
	})
}
