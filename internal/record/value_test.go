package record_test

import (
	"math/big"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"sqoop/internal/record"
	"sqoop/internal/testenv"
)

var numeral = rapid.StringMatching(`[-+]?[0-9]{0,20}([.e:/][0-9.]{0,3})?`)

func TestInt64AgreesWithStrconv(t *testing.T) {
	testenv.Check(t, 3000, func(t *rapid.T) {
		v := record.Text(numeral.Draw(t, "text"))
		got, err := v.Int64()
		want, wantErr := strconv.ParseInt(v.String(), 10, 64)
		if got != want || (err == nil) != (wantErr == nil) {
			t.Fatalf("got %d, %v; want %d, %v", got, err, want, wantErr)
		}
	})
}

func TestUnscaledIsExactOrDeclines(t *testing.T) {
	taken := 0
	testenv.Check(t, 5000, func(t *rapid.T) {
		v := record.Text(numeral.Draw(t, "text"))
		precision := rapid.IntRange(1, 20).Draw(t, "precision")
		scale := rapid.IntRange(0, 3).Draw(t, "scale")
		n, ok := v.Unscaled(precision, scale)
		if !ok {
			return
		}
		taken++
		want, isNumber := new(big.Rat).SetString(v.String())
		got, _ := new(big.Rat).SetString(strconv.FormatInt(n, 10) + "e-" + strconv.Itoa(scale))
		if !isNumber || got.Cmp(want) != 0 || len(strconv.FormatInt(max(n, -n), 10)) > precision {
			t.Fatalf("got %d", n)
		}
	})
	if taken < 200 {
		t.Errorf("only %d values were taken", taken)
	}
}
