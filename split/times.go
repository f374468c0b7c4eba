package split

import (
	"math/big"
	"time"

	"sqoop/internal/record"
)

// timeCuts divides milliseconds, and prints each point at its kind's precision. So cuts may repeat, as Sqoop's do.
func timeCuts(c Config) ([]string, error) {
	low, zoned, lowOK := milliseconds(c.Kind, c.Min)
	high, _, highOK := milliseconds(c.Kind, c.Max)
	if !lowOK || !highOK {
		return nil, ErrNotFinite
	}
	limit := new(big.Int).Mul(big.NewInt(c.Limit), big.NewInt(1000))
	points, err := integerPoints(big.NewInt(low), big.NewInt(high), c.Ranges, limit)
	cuts := make([]string, len(points))
	for i, point := range points {
		moment := record.DateTimeOf(time.UnixMilli(point.Int64()).UTC())
		switch {
		case c.Kind == Time:
			cuts[i] = string(record.AppendTime(nil, (time.Duration(point.Int64()) * time.Millisecond).Truncate(time.Second)))
		case c.Kind == Date:
			cuts[i] = string(moment.Append(nil, record.Date))
		case zoned:
			cuts[i] = string(moment.Append(nil, record.Instant))
		default:
			cuts[i] = string(moment.Append(nil, record.Timestamp))
		}
	}
	return cuts, err
}

func milliseconds(kind Kind, text string) (ms int64, zoned, ok bool) {
	if kind == Time {
		clock, ok := record.ParseTime([]byte(text))
		return clock.Milliseconds(), false, ok
	}
	moment, ok := record.ParseDateTime([]byte(text))
	t := moment.In(time.UTC)
	// Servers disagree on how to write years outside these, and SQLite orders them as text.
	return t.UnixMilli(), moment.Zoned, ok && t.Year() >= 1 && t.Year() <= 9999
}
