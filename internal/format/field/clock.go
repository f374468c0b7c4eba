package field

import (
	"encoding/binary"
	"time"

	"sqoop/internal/record"
	"sqoop/internal/warning"
)

var (
	lostMicros = record.Loss{
		Kind:   warning.LostFraction,
		What:   "lost microseconds, since Sqoop's types hold milliseconds",
		Remedy: "--exact-types keeps them",
	}
	lostInAvro = record.Loss{
		Kind:   warning.LostFraction,
		What:   "lost microseconds, since Hive's timestamps in Avro hold milliseconds",
		Remedy: "--as-parquetfile keeps them",
	}
	skippedHour = record.Loss{
		Kind:   warning.SkippedTime,
		What:   "fell in an hour that the local clock skipped, and will read back an hour later",
		Remedy: "run with TZ=UTC, which skips none",
	}
	skippedDay = record.Loss{
		Kind:   warning.SkippedTime,
		What:   "fell on a day that the local zone skipped, and will read back a day later",
		Remedy: "run with TZ=UTC, which skips none",
	}
	skippedByHive = record.Loss{
		Kind:   warning.SkippedTime,
		What:   "fell between 1582-10-05 and 1582-10-14, which Hive's timestamps in Parquet lack, and will read back ten days later",
		Remedy: "--map-column-hive with string keeps them",
	}
)

// Clock turns dates and times into Java's, which count from 1970 in UTC and are meant on the local clock.
// One goroutine owns it.
type Clock struct {
	zone *time.Location
	// steady remembers the offsets of days that no change of the clock comes near. Asking the zone costs more than all else.
	steady [4096]struct {
		day    int64
		offset int32
		known  bool
	}
}

// NewClock makes the clock of a zone.
func NewClock(zone *time.Location) *Clock { return &Clock{zone: zone} }

// unix returns the instant at which the clock showed wall. If it never did, late is how many seconds more it shows then.
func (c *Clock) unix(wall int64) (unix, late int64) {
	day, _ := record.FloorDivide(wall, record.SecondsPerDay)
	entry := &c.steady[uint64(day)%uint64(len(c.steady))]
	if entry.known && entry.day == day {
		return wall - int64(entry.offset), 0
	}
	t := record.DateTime{Wall: wall}.In(c.zone)
	const margin = 2 * record.SecondsPerDay
	start, end := t.ZoneBounds()
	if (start.IsZero() || t.Unix()-start.Unix() > margin) && (end.IsZero() || end.Unix()-t.Unix() > margin) {
		entry.day = day
		entry.offset = int32(wall - t.Unix())
		entry.known = true
	}
	return t.Unix(), record.DateTimeOf(t).Wall - wall
}

// Placer puts one column's wall times on a clock, and counts those that the clock never showed.
type Placer struct {
	clock       *Clock
	isDate      bool
	hours, days *int64
}

// NewPlacer counts under the column's name.
func (c *Clock) NewPlacer(column record.Column, losses *record.LossCounter) *Placer {
	return &Placer{
		clock:  c,
		isDate: column.Type == record.Date,
		hours:  losses.Counter(column.Name, skippedHour),
		days:   losses.Counter(column.Name, skippedDay),
	}
}

// Unix returns the seconds since 1970 in UTC.
func (p *Placer) Unix(wall int64) int64 {
	unix, late := p.clock.unix(wall)
	switch {
	case late == 0:
	case p.isDate && late < record.SecondsPerDay: // a day whose midnight was skipped is still that day
	case late > record.SecondsPerDay/2:
		*p.days++
	default:
		*p.hours++
	}
	return unix
}

// Instants returns what gives the seconds and nanoseconds since 1970 of a column's values. A Time lies on that year's first day.
func (c *Clock) Instants(source record.Column, losses *record.LossCounter) func(*record.Value) (int64, int, error) {
	t := source.Type
	if t == record.Time {
		midnight, _ := c.unix(0)
		return func(v *record.Value) (int64, int, error) {
			clock, ok := record.ParseTime(v.Bytes)
			if !ok {
				return 0, 0, ErrUnstorable(source, v, "a time")
			}
			seconds, nanos := record.FloorDivide(int64(clock), 1e9)
			return midnight + seconds, int(nanos), nil
		}
	}
	placer := c.NewPlacer(source, losses)
	return func(v *record.Value) (int64, int, error) {
		m, ok := v.DateTime(t)
		if !ok {
			return 0, 0, ErrUnstorable(source, v, "milliseconds since 1970")
		}
		if m.Zoned {
			return m.Wall - int64(m.Offset), m.Nanos, nil
		}
		return placer.Unix(m.Wall), m.Nanos, nil
	}
}

// Millis returns what turns a column's values into milliseconds since 1970.
func (c *Clock) Millis(source record.Column, losses *record.LossCounter) record.Converter {
	return millis(c.Instants(source, losses), losses.Counter(source.Name, lostMicros))
}

// HiveMillis is Millis for a timestamp in Avro.
func (c *Clock) HiveMillis(source record.Column, losses *record.LossCounter) record.Converter {
	return millis(c.Instants(source, losses), losses.Counter(source.Name, lostInAvro))
}

// Int96 returns what turns a column's values into the nanoseconds of a day in UTC, and that day's number.
// Hive takes the number of an old day by the Julian calendar, and Impala does not.
func (c *Clock) Int96(source record.Column, isJulian bool, losses *record.LossCounter) record.Converter {
	const numberOfEpoch = 2440588
	instant := c.Instants(source, losses)
	skipped := losses.Counter(source.Name, skippedByHive)
	encoded := make([]byte, 12)
	return func(v *record.Value) error {
		seconds, nanos, err := instant(v)
		days, seconds := record.FloorDivide(seconds, record.SecondsPerDay)
		if isJulian && days < record.FirstGregorianDay {
			days = record.ToJulian(days)
			if days >= record.FirstGregorianDay {
				*skipped++
			}
		}
		binary.LittleEndian.PutUint64(encoded, uint64(seconds*1e9+int64(nanos)))
		binary.LittleEndian.PutUint32(encoded[8:], uint32(days+numberOfEpoch))
		v.SetBytes(encoded)
		return err
	}
}

func millis(instant func(*record.Value) (int64, int, error), lost *int64) record.Converter {
	return func(v *record.Value) error {
		seconds, nanos, err := instant(v)
		if nanos%1e6 != 0 {
			*lost++
		}
		v.SetInt(seconds*1000 + int64(nanos/1e6))
		return err
	}
}
