package hive

import (
	"bytes"
	"strings"

	"sqoop/internal/record"
	"sqoop/internal/warning"
)

var (
	skippedDay = record.Loss{
		Kind:   warning.HiveMovedTime,
		What:   "fell between 1582-10-05 and 1582-10-14, days that Hive's writer moves by ten, since its old calendar lacks them",
		Remedy: "for ORC, set orc.proleptic.gregorian=true on the table",
	}
	lastSecondOf1969 = record.Loss{
		Kind:   warning.HiveMovedTime,
		What:   "fell within the last second of 1969, which Hive reads from ORC as a second later",
		Remedy: "a Parquet table keeps them",
	}
)

// movedTimes says which times Hive's own writer would change.
// They are counted as they are staged, since nearly every table has some dates.
type movedTimes struct {
	SkippedDays, LastSecondOf1969 bool
}

// findMovedTimes goes by the words of a stanza, which only Hive can parse. A wrong guess adds or withholds only a warning.
func (l *Load) findMovedTimes() movedTimes {
	const proleptic = "orc.proleptic.gregorian"
	storage := strings.ToLower(l.table.ShortName())
	isProleptic := isTrue(l.table.Parameters[proleptic]) || isTrue(l.Properties.String(proleptic, ""))
	if l.table.Stanza != "" {
		storage = strings.ToLower(l.table.Stanza)
		isProleptic = isProleptic || strings.Contains(storage, proleptic)
	}
	isORC := strings.Contains(storage, "orc")
	return movedTimes{
		SkippedDays:      isORC && !isProleptic || strings.Contains(storage, "parquet") || strings.Contains(storage, "avro"),
		LastSecondOf1969: isORC,
	}
}

// newCounter looks at the text of a column's dates or timestamps.
func (m movedTimes) newCounter(column string, losses *record.LossCounter) record.Converter {
	skipped := losses.Counter(column, skippedDay)
	late := losses.Counter(column, lastSecondOf1969)
	return func(v *record.Value) error {
		if day, ok := bytes.CutPrefix(v.Bytes, []byte("1582-10-")); ok && m.SkippedDays && string(day) >= "05" && string(day) < "15" {
			*skipped++
		}
		// ORC keeps a fraction below a millisecond.
		fraction, ok := bytes.CutPrefix(v.Bytes, []byte("1969-12-31 23:59:59."))
		if ok && m.LastSecondOf1969 && string(fraction) >= "001" {
			*late++
		}
		return nil
	}
}
