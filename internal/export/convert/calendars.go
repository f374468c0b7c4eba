package convert

import (
	"time"

	"sqoop/internal/db"
	"sqoop/internal/format/field"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

var (
	unknownCalendar = record.Loss{
		Kind:   warning.UnknownCalendar,
		What:   "lay before 1900 in a file that does not name its calendar, and may have moved by minutes or days",
		Remedy: "add -D" + field.CalendarProperty + "=julian if Apache Sqoop or Hive wrote the file, and otherwise =gregorian",
	}
	skippedLocally = record.Loss{
		Kind:   warning.SkippedTime,
		What:   "had no offset and fell where the local clock skipped, and so became a later time",
		Remedy: "run with the TZ in which the file's times are meant",
	}
	repeatedOnServer = record.Loss{
		Kind:   warning.RepeatedHour,
		What:   "fell in an hour that the session's clock showed twice, so the server may have stored the other instant",
		Remedy: "give the session a zone without summer time, as with sessionVariables=time_zone='+00:00' and serverTimezone=UTC in the URL",
	}
)

// clocks is what a converter knows of the calendar of its field, and what it counts of times that may move.
type clocks struct {
	calendar field.Calendar
	// java is set unless the calendar is Gregorian, or the column has no dates.
	java                      *field.Rebaser
	unsure, skipped, repeated *int64
}

func newClocks(from field.Calendar, to db.TargetColumn, local *time.Location, losses *record.LossCounter) clocks {
	c := clocks{
		calendar: from,
		unsure:   losses.Counter(to.Name, unknownCalendar),
		skipped:  losses.Counter(to.Name, skippedLocally),
		repeated: losses.Counter(to.Name, repeatedOnServer),
	}
	if from != field.Gregorian && to.Type.IsDated() {
		c.java = field.JavaRebaser(local)
	}
	return c
}

// millis returns Sqoop's milliseconds as we count them.
func (c *clocks) millis(stored int64, to record.Type) int64 {
	switch {
	case c.java == nil:
		return stored
	case !c.calendar.IsUnknown:
		return c.java.Millis(stored)
	case to == record.Date:
		meant, isSure := c.java.DayMillis(stored)
		if !isSure {
			*c.unsure++
		}
		return meant
	case c.java.Millis(stored) != stored:
		*c.unsure++
	}
	return stored
}

// doubt counts a value of a dated type that would be another if the file's calendar were Java's.
func (c *clocks) doubt(m record.DateTime, from record.Type, local *time.Location) {
	const margin = record.SecondsPerDay // more than any zone's offset
	if !c.calendar.IsUnknown || m.Wall >= record.FirstAgreedSecond+margin {
		return
	}
	var differs bool
	if from == record.Date {
		days := m.Wall / record.SecondsPerDay
		differs = c.java.Days(days) != days
	} else {
		unix := m.In(local).Unix()
		differs = c.java.Seconds(unix) != unix
	}
	if differs {
		*c.unsure++
	}
}

// place returns the instant of a moment. One without an offset is on the local clock.
func (c *clocks) place(m record.DateTime, from record.Type, local *time.Location) time.Time {
	t := m.In(local)
	if m.Zoned {
		return t
	}
	late := record.DateTimeOf(t).Wall - m.Wall
	if late > 0 && (from != record.Date || late >= record.SecondsPerDay) {
		*c.skipped++
	}
	return t
}

// show returns the time of a moment, whose instant is t, on the clock of a session that takes no offsets.
func (c *clocks) show(m record.DateTime, t time.Time, session *time.Location) record.DateTime {
	t = t.In(session)
	shown := record.DateTimeOf(t)
	isAsGiven := !m.Zoned && shown.Wall == m.Wall
	if !isAsGiven && record.IsRepeated(t) {
		*c.repeated++
	}
	return shown
}
