package field

import (
	"fmt"
	"time"

	"sqoop/internal/record"
)

// Calendar says how a file's writer counted the times before 1900. The zero value is the way of the databases and
// of this program: the Gregorian calendar throughout, and the offset that the zone had at the time.
type Calendar struct {
	// IsJulian puts the days before 1582-10-15 on the Julian calendar.
	IsJulian bool
	// HasTodaysOffset gives the times before 1900 the standard offset that the zone has today.
	HasTodaysOffset bool
	// Zone is the one on whose clock the writer counted. If it is empty, that was the local one.
	Zone string
	// IsUnknown is set if the file does not tell Gregorian from Java.
	IsUnknown bool
}

// The calendars that need no zone of their own.
var (
	Gregorian = Calendar{}
	// Java is the calendar of java.sql.Date and java.sql.Timestamp.
	Java    = Calendar{IsJulian: true, HasTodaysOffset: true}
	Unknown = Calendar{IsUnknown: true}
)

// CalendarProperty says how to read the files whose Calendar is Unknown.
const CalendarProperty = "sqoop.unlabelled.calendar"

// ParseCalendar reads that property's value, which may be empty.
func ParseCalendar(name string) (*Calendar, error) {
	switch name {
	case "":
		return nil, nil
	case gregorianName:
		return new(Gregorian), nil
	case julianName:
		return new(Java), nil
	}
	return nil, fmt.Errorf("%s is %q; use %s or %s", CalendarProperty, name, julianName, gregorianName)
}

// Rebaser turns a writer's count of a time into ours for the same date and time of day.
type Rebaser struct {
	calendar     Calendar
	zone         *time.Location
	todaysOffset int64
}

// NewRebaser takes local for the writer's zone unless the calendar names one.
func (c Calendar) NewRebaser(local *time.Location) (*Rebaser, error) {
	zone, err := zoneOr(c.Zone, local)
	if err != nil {
		return nil, err
	}
	return &Rebaser{calendar: c, zone: zone, todaysOffset: record.StandardOffset(zone)}, nil
}

// JavaRebaser is the Rebaser of Java's calendar in a zone.
func JavaRebaser(zone *time.Location) *Rebaser {
	return &Rebaser{calendar: Java, zone: zone, todaysOffset: record.StandardOffset(zone)}
}

func zoneOr(name string, local *time.Location) (*time.Location, error) {
	if name == "" {
		return local, nil
	}
	zone, err := record.LoadZone(name)
	if err != nil {
		return nil, fmt.Errorf("its times are in the zone %.60q, which is not known", name)
	}
	return zone, nil
}

// Days converts days since 1970.
func (r *Rebaser) Days(days int64) int64 {
	if r.calendar.IsJulian {
		return record.FromJulian(days)
	}
	return days
}

// Seconds converts seconds since 1970 in UTC.
func (r *Rebaser) Seconds(unix int64) int64 {
	// The calendar's arithmetic ends some millions of years back, where no database has a day.
	const earliest = -1 << 31 * record.SecondsPerDay
	if unix >= record.FirstAgreedSecond || unix < earliest {
		return unix
	}
	wall := unix + r.todaysOffset
	if !r.calendar.HasTodaysOffset {
		wall = record.DateTimeOf(time.Unix(unix, 0).In(r.zone)).Wall
	}
	days, seconds := record.FloorDivide(wall, record.SecondsPerDay)
	meant := record.DateTime{Wall: r.Days(days)*record.SecondsPerDay + seconds}
	if !r.calendar.HasTodaysOffset && meant.Wall == wall {
		return unix // which may be the first of two instants with that time of day
	}
	return meant.In(r.zone).Unix()
}

// Millis converts milliseconds since 1970 in UTC.
func (r *Rebaser) Millis(millis int64) int64 {
	seconds, rest := record.FloorDivide(millis, 1000)
	return r.Seconds(seconds)*1000 + rest
}

// DayMillis converts the milliseconds of a date that may or may not be in the Rebaser's calendar. They are of a
// midnight, so in a zone whose offset has changed they tell. If they don't, they stay as they are.
func (r *Rebaser) DayMillis(millis int64) (meant int64, isSure bool) {
	rebased := r.Millis(millis)
	if rebased == millis {
		return millis, true
	}
	isOurs := r.isMidnight(millis)
	isTheirs := r.isMidnight(rebased)
	if isTheirs && !isOurs {
		return rebased, true
	}
	return millis, isOurs && !isTheirs
}

func (r *Rebaser) isMidnight(millis int64) bool {
	return record.DateTimeOf(time.UnixMilli(millis).In(r.zone)).Clock() == 0
}

// Converter converts the values of a Date or an Instant, as a reader gives them.
func (r *Rebaser) Converter(t record.Type) record.Converter {
	if t == record.Date {
		return func(v *record.Value) error {
			v.Int = r.Days(v.Int)
			return nil
		}
	}
	var decoder Decoder
	return func(v *record.Value) error {
		if v.Form == record.FormInt && v.Int >= record.FirstAgreedSecond*1e6 {
			return nil
		}
		m, ok := v.DateTime(t)
		if !ok {
			return errTimeRange
		}
		return decoder.DateTime(v, t, r.Seconds(m.Wall-int64(m.Offset)), m.Nanos)
	}
}
