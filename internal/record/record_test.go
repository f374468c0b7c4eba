package record_test

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

func TestJavaFloats(t *testing.T) {
	for want, f := range map[string]float64{
		"0.0": 0, "-0.0": math.Copysign(0, -1), "100.0": 100, "0.001": 0.001, "9.99E-4": 0.000999, "9999999.0": 9999999,
		"1.0E7": 1e7, "1.0E23": 1e23, "-1.5": -1.5, "4.9E-324": math.SmallestNonzeroFloat64, "1.7976931348623157E308": math.MaxFloat64,
		"NaN": math.NaN(), "-Infinity": math.Inf(-1), "0.30000000000000004": 0.30000000000000004, "1.0E-10": 1e-10,
	} {
		if got := string(record.AppendJavaFloat(nil, f, 64)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for want, f := range map[string]float32{"0.1": 0.1, "0.001": 0.001, "1.4E-45": math.SmallestNonzeroFloat32, "1.6777216E7": 1 << 24} {
		if got := string(record.AppendJavaFloat(nil, float64(f), 32)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFloatsRoundTripInTheShortestDigits(t *testing.T) {
	shape := regexp.MustCompile(`^-?(\d{1,7}\.\d+|[1-9]\.\d+E-?[1-9]\d*)$`)
	shortDecimal := rapid.Custom(func(t *rapid.T) float64 {
		return float64(rapid.Int64Range(-1e15, 1e15).Draw(t, "digits")) / math.Pow10(rapid.IntRange(0, 18).Draw(t, "scale"))
	})
	testenv.Check(t, 20_000, func(t *rapid.T) {
		f, bits := rapid.OneOf(rapid.Float64(), shortDecimal).Draw(t, "f"), 64
		if rapid.Bool().Draw(t, "narrow") && !math.IsInf(float64(float32(f)), 0) {
			f, bits = float64(float32(f)), 32
		}
		text := string(record.AppendJavaFloat(nil, f, bits))
		if back, err := strconv.ParseFloat(text, bits); err != nil || back != f || !shape.MatchString(text) {
			t.Fatalf("%v printed as %s", f, text)
		}
		if shortest := strconv.FormatFloat(f, 'f', -1, bits); !strings.Contains(text, "E") && text != shortest && text != shortest+".0" {
			t.Fatalf("%s is not the shortest form, %s", text, shortest)
		}
	})
}

func TestAppendIntAgreesWithStrconv(t *testing.T) {
	check := func(n int64) {
		if got := string(record.AppendInt([]byte("x"), n)); got != "x"+strconv.FormatInt(n, 10) {
			t.Fatalf("%d printed as %s", n, got)
		}
	}
	for n := range int64(10_001) {
		check(n)
		check(n * 10_001)
		check(n*10_000 - 1)
	}
	check(math.MinInt64)
}

func TestMomentsRoundTripAndAgreeWithPackageTime(t *testing.T) {
	testenv.Check(t, 20_000, func(t *rapid.T) {
		m := record.DateTime{
			Wall:  rapid.OneOf(rapid.Int64Range(-220e9, 9e12), rapid.Int64Range(-3e9, 5e9)).Draw(t, "wall"),
			Nanos: rapid.IntRange(0, 1e9-1).Draw(t, "nanos"), Offset: rapid.IntRange(-15*3600, 15*3600).Draw(t, "offset"), Zoned: true,
		}
		text := m.Append(nil, record.Instant)
		if back, ok := record.ParseDateTime(text); !ok || back != m {
			t.Fatalf("%+v printed as %s, and read back as %+v", m, text, back)
		}
		wall := time.Unix(m.Wall, int64(m.Nanos)).UTC()
		if got, want := string(m.Append(nil, record.Timestamp)), wall.Format("2006-01-02 15:04:05.999999999"); wall.Year() > 0 && got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
		clock := time.Duration(rapid.Int64Range(-839*3600e9, 839*3600e9).Draw(t, "clock"))
		if back, ok := record.ParseTime(record.AppendTime(nil, clock)); !ok || back != clock {
			t.Fatalf("%v read back as %v", clock, back)
		}
	})
}

func TestParseDateTimeRefusesDaysThatDoNotExist(t *testing.T) {
	for _, text := range []string{
		"", "infinity", "0000-00-00", "2023-02-29", "1900-02-29", "2024-04-31", "2024-13-01", "24-01-01",
		"2024-01-01 24:00:00", "2024-01-01 10:60:00", "2024-01-01 10:00:00.", "2024-01-01 10:00:00+1", "2024-01-01x",
	} {
		if _, ok := record.ParseDateTime([]byte(text)); ok {
			t.Errorf("accepted %q", text)
		}
	}
}

func TestWallTimesAroundAChangeOfClock(t *testing.T) {
	for _, c := range []struct {
		zone, wall, want string
		repeated         bool
	}{
		{"America/Chicago", "2021-03-14 02:30:00", "2021-03-14T08:30:00Z", false},
		{"America/Chicago", "2021-03-13 12:00:00", "2021-03-13T18:00:00Z", false},
		{"America/Chicago", "2021-11-07 01:30:00", "2021-11-07T07:30:00Z", true},
		{"America/Chicago", "2021-11-07 01:00:00-05", "2021-11-07T06:00:00Z", true},
		{"America/Chicago", "2021-11-07 00:59:59", "2021-11-07T05:59:59Z", false},
		{"America/Chicago", "2021-11-07 02:00:00", "2021-11-07T08:00:00Z", false},
		{"Europe/Berlin", "2021-03-28 02:30:00", "2021-03-28T01:30:00Z", false},
		{"GMT+8", "2021-01-01 08:00:00", "2021-01-01T00:00:00Z", false},
		{"-03:30", "2021-01-01", "2021-01-01T03:30:00Z", false},
	} {
		zone, err := record.LoadZone(c.zone)
		testenv.Must(t, err)
		m, _ := record.ParseDateTime([]byte(c.wall))
		if got := m.In(zone); got.UTC().Format(time.RFC3339) != c.want || record.IsRepeated(got) != c.repeated {
			t.Errorf("%+v: got %v, repeated %v", c, got.UTC(), record.IsRepeated(got))
		}
	}
}

func TestConversionsAreExactOrRefused(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct {
		from, to    record.Type
		given, want string
	}{
		{record.Decimal, record.Int, "-12.00", "-12"}, {record.Decimal, record.Int, "12.50", refused},
		{record.BigInt, record.Int, "2147483648", refused}, {record.UnsignedBigInt, record.BigInt, "9223372036854775808", refused},
		{record.String, record.BigInt, " 42 ", "42"}, {record.String, record.BigInt, "", refused}, {record.String, record.BigInt, "1e3", "1000"},
		{record.String, record.Decimal, "007.50", "7.50"}, {record.Double, record.Decimal, "NaN", refused},
		{record.Decimal, record.Double, "1200.50", "1200.5"}, {record.String, record.Double, "abc", refused},
		{record.String, record.Boolean, "TRUE", "1"}, {record.Int, record.Boolean, "2", refused},
		{record.Date, record.Timestamp, "2024-02-29", "2024-02-29 00:00:00"},
		{record.Timestamp, record.Date, "2024-02-29 00:00:00", "2024-02-29"}, {record.Timestamp, record.Date, "2024-02-29 00:00:01", refused},
		{record.String, record.Timestamp, "2024-02-29T10:00:00+02:00", "2024-02-29 08:00:00"}, {record.String, record.Time, "9:05", "09:05:00"},
	} {
		v := record.Text(c.given)
		err := record.NewConverter(record.Column{Name: "price", Type: c.from}, c.to, time.UTC, nil)(&v)
		if c.want == refused {
			testenv.WantError(t, err, "column price")
		} else if err != nil || v.String() != c.want {
			t.Errorf("%+v: got %s, %v", c, v.String(), err)
		}
	}
}

func TestLossesAreSummedIntoOneWarning(t *testing.T) {
	var total record.LossCounter
	for _, name := range []string{"a", "b", "a"} {
		var mapper record.LossCounter
		convert := record.NewConverter(record.Column{Name: name, Type: record.BigInt}, record.Double, time.UTC, &mapper)
		for _, n := range []int64{1 << 53, 1<<53 + 1} {
			testenv.Must(t, convert(&record.Value{Form: record.FormInt, Int: n}))
		}
		total.Add(&mapper)
	}
	if warnings := total.Warnings(); len(warnings) != 1 || !strings.HasPrefix(warnings[0].Message, "3 values in columns a, b lost digits") {
		t.Fatalf("got %v", warnings)
	}
}
