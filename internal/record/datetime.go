package record

import (
	"bytes"
	"time"
)

// SecondsPerDay is the length of a day on a wall clock.
const SecondsPerDay = 24 * 60 * 60

// DateTime is a parsed Date, Timestamp or Instant, on the proleptic Gregorian calendar.
type DateTime struct {
	// Wall counts the seconds on the value's own clock since that clock read 1970-01-01 00:00:00.
	Wall  int64
	Nanos int
	// Offset is how far that clock is ahead of UTC, in seconds, if the text said so.
	Offset int
	Zoned  bool
}

// DateTimeOf reads t on its own zone's clock.
func DateTimeOf(t time.Time) DateTime {
	_, offset := t.Zone()
	return DateTime{Wall: t.Unix() + int64(offset), Nanos: t.Nanosecond(), Offset: offset, Zoned: true}
}

// In returns the instant that the DateTime stands for. One without an offset is taken to be on the zone's clock.
// As in Java, a time that the clock skipped or showed twice takes the later of its two possible instants.
func (dt DateTime) In(zone *time.Location) time.Time {
	if dt.Zoned || zone == time.UTC {
		return time.Unix(dt.Wall-int64(dt.Offset), int64(dt.Nanos)).In(zone)
	}
	offsetAt := func(unix int64) int64 {
		_, offset := time.Unix(unix, 0).In(zone).Zone()
		return int64(offset)
	}
	offset := offsetAt(dt.Wall + SecondsPerDay)
	if offsetAt(dt.Wall-offset) != offset {
		offset = offsetAt(dt.Wall - offset)
	}
	return time.Unix(dt.Wall-offset, int64(dt.Nanos)).In(zone)
}

// ParseDateTime reads 2024-02-29, optionally followed by a time of day, an offset and PostgreSQL's " BC".
// It refuses days that don't exist, such as MySQL's 2024-00-00.
func ParseDateTime(text []byte) (dt DateTime, ok bool) {
	text, beforeChrist := bytes.CutSuffix(text, []byte(" BC"))
	year, text := leadingNumber(text, 4, 7)
	if year < 0 || len(text) < 6 || text[0] != '-' || text[3] != '-' {
		return dt, false
	}
	if beforeChrist {
		year = 1 - year
	}
	days, ok := DayNumber(year, twoDigits(text[1:]), twoDigits(text[4:]))
	if !ok {
		return dt, false
	}
	dt.Wall = days * SecondsPerDay
	text = text[6:]
	if len(text) == 0 {
		return dt, true
	}
	if text[0] != ' ' && text[0] != 'T' {
		return dt, false
	}
	clock, text, ok := parseClock(text[1:])
	if !ok || clock >= 24*time.Hour {
		return dt, false
	}
	dt.Wall += int64(clock / time.Second)
	dt.Nanos = int(clock % time.Second)
	dt.Zoned = len(text) > 0
	if dt.Zoned {
		dt.Offset, ok = parseOffset(text)
	}
	return dt, ok
}

// ParseTime reads a Time as its distance from midnight.
func ParseTime(text []byte) (time.Duration, bool) {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	clock, rest, ok := parseClock(text)
	if negative {
		clock = -clock
	}
	return clock, ok && len(rest) == 0
}

// parseClock reads HH:MM[:SS[.fraction]].
func parseClock(text []byte) (clock time.Duration, rest []byte, ok bool) {
	hours, text := leadingNumber(text, 1, 4)
	if hours < 0 || len(text) < 3 || text[0] != ':' {
		return 0, nil, false
	}
	minutes := twoDigits(text[1:])
	seconds := 0
	nanos := 0
	text = text[3:]
	if len(text) >= 3 && text[0] == ':' {
		seconds = twoDigits(text[1:])
		text = text[3:]
		if len(text) > 0 && text[0] == '.' {
			digits := len(text) - 1
			nanos, text = leadingNumber(text[1:], 1, 9)
			for digits -= len(text); digits < 9; digits++ {
				nanos *= 10
			}
		}
	}
	ok = minutes >= 0 && minutes < 60 && seconds >= 0 && seconds < 60 && nanos >= 0
	return time.Duration(hours*3600+minutes*60+seconds)*time.Second + time.Duration(nanos), text, ok
}

// parseOffset reads Z, or a sign and HH[:MM[:SS]] with or without the colons.
func parseOffset(text []byte) (seconds int, ok bool) {
	text = bytes.TrimPrefix(text, []byte(" "))
	if len(text) < 3 || text[0] != '+' && text[0] != '-' {
		return 0, string(text) == "Z"
	}
	negative := text[0] == '-'
	text = text[1:]
	for unit := 3600; unit >= 1 && len(text) >= 2 && twoDigits(text) >= 0; unit /= 60 {
		seconds += unit * twoDigits(text)
		text = bytes.TrimPrefix(text[2:], []byte(":"))
	}
	if negative {
		seconds = -seconds
	}
	return seconds, len(text) == 0
}

// leadingNumber reads between least and most digits, and returns -1 if there are fewer.
func leadingNumber(text []byte, least, most int) (int, []byte) {
	n := 0
	i := 0
	for ; i < len(text) && i < most && isDigit(text[i]); i++ {
		n = n*10 + int(text[i]-'0')
	}
	if i < least {
		return -1, text
	}
	return n, text[i:]
}

func twoDigits(text []byte) int {
	if !isDigit(text[0]) || !isDigit(text[1]) {
		return -1
	}
	return int(text[0]-'0')*10 + int(text[1]-'0')
}

// Append prints the DateTime as a value of the given type, in the form that ParseDateTime reads.
func (dt DateTime) Append(dst []byte, as Type) []byte {
	days, seconds := FloorDivide(dt.Wall, SecondsPerDay)
	year, month, day := civilDate(days)
	shown := max(year, 1-year)
	if shown > 9999 {
		dst = AppendInt(dst, int64(shown/10000))
		shown %= 10000
	}
	century := digitPairs[shown/100]
	rest := digitPairs[shown%100]
	mm := digitPairs[month]
	dd := digitPairs[day]
	dst = append(dst, century[0], century[1], rest[0], rest[1], '-', mm[0], mm[1], '-', dd[0], dd[1])
	if as != Date {
		dst = appendClock(append(dst, ' '), int(seconds), dt.Nanos)
	}
	if as == Instant {
		dst = appendOffset(dst, dt.Offset)
	}
	if year < 1 {
		dst = append(dst, " BC"...)
	}
	return dst
}

// AppendJava prints a Timestamp as java.sql.Timestamp does, with at least one digit after the seconds.
func (dt DateTime) AppendJava(dst []byte) []byte {
	dst = dt.Append(dst, Timestamp)
	if isBC := dst[len(dst)-1] == 'C'; dt.Nanos == 0 && !isBC {
		return append(dst, ".0"...)
	}
	return dst
}

// Clock is the time of day.
func (dt DateTime) Clock() time.Duration {
	_, seconds := FloorDivide(dt.Wall, SecondsPerDay)
	return time.Duration(seconds)*time.Second + time.Duration(dt.Nanos)
}

// AppendTime prints a Time, with as many digits after the seconds as it needs.
func AppendTime(dst []byte, clock time.Duration) []byte {
	if clock < 0 {
		dst = append(dst, '-')
		clock = -clock
	}
	return appendClock(dst, int(clock/time.Second), int(clock%time.Second))
}

func appendClock(dst []byte, seconds, nanos int) []byte {
	hours := seconds / 3600
	if hours > 99 {
		dst = AppendInt(dst, int64(hours/100))
		hours %= 100
	}
	hh := digitPairs[hours]
	mm := digitPairs[seconds/60%60]
	ss := digitPairs[seconds%60]
	dst = append(dst, hh[0], hh[1], ':', mm[0], mm[1], ':', ss[0], ss[1])
	if nanos > 0 {
		dst = append(dst, '.')
	}
	for unit := int(1e8); nanos > 0; unit /= 10 {
		dst = append(dst, byte('0'+nanos/unit))
		nanos %= unit
	}
	return dst
}

func appendOffset(dst []byte, seconds int) []byte {
	sign := byte('+')
	if seconds < 0 {
		sign = '-'
		seconds = -seconds
	}
	dst = appendTwo(append(dst, sign), seconds/3600)
	dst = appendTwo(append(dst, ':'), seconds/60%60)
	if seconds%60 != 0 {
		dst = appendTwo(append(dst, ':'), seconds%60)
	}
	return dst
}

func appendTwo(dst []byte, n int) []byte { return append(dst, digitPairs[n][0], digitPairs[n][1]) }
