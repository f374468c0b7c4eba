package split

import (
	"fmt"
	"math"
	"math/big"
	"strconv"

	"sqoop/internal/record"
)

func integerCuts(c Config) ([]string, error) {
	low, lowOK := new(big.Int).SetString(c.Min, 10)
	high, highOK := new(big.Int).SetString(c.Max, 10)
	if !lowOK || !highOK {
		return decimalCuts(c) // a boundary query may return fractions
	}
	points, err := integerPoints(low, high, c.Ranges, big.NewInt(c.Limit))
	cuts := make([]string, len(points))
	for i, point := range points {
		cuts[i] = point.String()
	}
	return cuts, err
}

// integerPoints makes the first ranges one wider than the rest, as Sqoop does.
func integerPoints(low, high *big.Int, ranges int, limit *big.Int) ([]*big.Int, error) {
	one := big.NewInt(1)
	span := new(big.Int).Sub(high, low)
	count := big.NewInt(int64(ranges))
	if span.Sign() <= 0 {
		return nil, nil
	}
	if limit.Sign() > 0 && span.Cmp(new(big.Int).Mul(count, limit)) > 0 {
		count.Sub(span, one).Div(count, limit).Add(count, one)
	}
	if span.Cmp(count) <= 0 { // each value gets a range
		span.Add(span, one)
		count.Set(span)
	}
	if count.Cmp(big.NewInt(maxRanges)) > 0 {
		return nil, fmt.Errorf("the split limit makes %s ranges, and at most %d are possible; raise it", count, maxRanges)
	}
	size, extra := new(big.Int).DivMod(span, count, new(big.Int))
	points := make([]*big.Int, count.Int64()-1)
	for i := range points {
		low = new(big.Int).Add(low, size)
		if int64(i) < extra.Int64() {
			low.Add(low, one)
		}
		points[i] = low
	}
	return points, nil
}

// decimalCuts takes the exact width where it has a finite expansion, and else rounds it up at the bounds' scale.
func decimalCuts(c Config) ([]string, error) {
	lowDigits, lowOK := record.ParseDigits([]byte(c.Min))
	highDigits, highOK := record.ParseDigits([]byte(c.Max))
	if !lowOK || !highOK {
		return nil, ErrNotFinite
	}
	low, _ := new(big.Rat).SetString(c.Min)
	high, _ := new(big.Rat).SetString(c.Max)
	scale := max(len(lowDigits.Fraction), len(highDigits.Fraction))
	width := new(big.Rat).Sub(high, low)
	if width.Sign() <= 0 {
		return nil, nil
	}
	width.Quo(width, big.NewRat(int64(c.Ranges), 1))
	if digits, exact := width.FloatPrec(); exact {
		scale = max(scale, digits)
	} else {
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)
		units := new(big.Int).Mul(width.Num(), unit)
		width.SetFrac(units.Div(units, width.Denom()).Add(units, big.NewInt(1)), unit)
	}
	var cuts []string
	for low.Add(low, width).Cmp(high) < 0 {
		cuts = append(cuts, low.FloatString(scale))
	}
	return cuts, nil
}

func floatCuts(c Config) ([]string, error) {
	low, lowErr := strconv.ParseFloat(c.Min, 64)
	high, highErr := strconv.ParseFloat(c.Max, 64)
	if lowErr != nil || highErr != nil || math.IsNaN(low-low) || math.IsNaN(high-high) {
		return nil, ErrNotFinite
	}
	// Halves, because the whole span may overflow.
	halfWidth := (high/2 - low/2) / float64(c.Ranges)
	var cuts []string
	for i, previous := 1, low; i < c.Ranges; i++ {
		if cut := 2 * (low/2 + halfWidth*float64(i)); cut > previous && cut <= high {
			cuts = append(cuts, strconv.FormatFloat(cut, 'g', -1, 64))
			previous = cut
		}
	}
	return cuts, nil
}
