package mysql

import (
	"encoding/binary"

	"sqoop/internal/record"
)

// microDigits is the most digits that follow the seconds.
const microDigits = 6

// microsPerUnit is the value of the last digit, by the number of digits after the seconds.
var microsPerUnit = [microDigits + 1]uint32{1e6, 1e5, 1e4, 1e3, 100, 10, 1}

// decodeDateTime reads the year, month and day, then the hour, minute and second, and then the microseconds.
// The server leaves out the groups at the end that are zero.
func (c *columnDecoder) decodeDateTime(v *record.Value, sent []byte, isDate bool) bool {
	var year, month, day, hour, minute, second int
	var micros uint32
	switch len(sent) {
	case 11:
		micros = binary.LittleEndian.Uint32(sent[7:])
		micros -= micros % microsPerUnit[c.decimals]
		fallthrough
	case 7:
		hour = int(sent[4])
		minute = int(sent[5])
		second = int(sent[6])
		fallthrough
	case 4:
		year = int(binary.LittleEndian.Uint16(sent))
		month = int(sent[2])
		day = int(sent[3])
	case 0:
	default:
		return false
	}

	// A day that is not on the calendar, such as 2024-00-00, stays text. So does the year 0, which would be printed as 1 BC.
	if c.asNumber && year > 0 {
		days, isDay := record.DayNumber(year, month, day)
		switch {
		case isDay && isDate:
			v.SetInt(days)
			return true
		case isDay && hour < 24 && minute < 60 && second < 60 && micros < 1e6:
			seconds := days*record.SecondsPerDay + int64(hour*3600+minute*60+second)
			v.SetInt(seconds*1e6 + int64(micros))
			return true
		}
	}
	text := appendPadded(c.text[:0], year, 4)
	text = appendPadded(append(text, '-'), month, 2)
	text = appendPadded(append(text, '-'), day, 2)
	if !isDate {
		text = c.appendClock(append(text, ' '), hour, minute, second, micros)
	}
	c.text = text
	v.SetBytes(text)
	return true
}

// decodeTime reads a sign, the days, hour, minute and second, and then any microseconds. Zero has no bytes at all.
func (c *columnDecoder) decodeTime(v *record.Value, sent []byte) bool {
	if len(sent) != 0 && len(sent) != 8 && len(sent) != 12 {
		return false
	}
	var whole [12]byte
	copy(whole[:], sent)
	text := c.text[:0]
	if whole[0] == 1 {
		text = append(text, '-')
	}
	hours := 24*int(binary.LittleEndian.Uint32(whole[1:])) + int(whole[5])
	c.text = c.appendClock(text, hours, int(whole[6]), int(whole[7]), binary.LittleEndian.Uint32(whole[8:]))
	v.SetBytes(c.text)
	return true
}

func (c *columnDecoder) appendClock(text []byte, hours, minutes, seconds int, micros uint32) []byte {
	text = appendPadded(text, hours, 2)
	text = appendPadded(append(text, ':'), minutes, 2)
	text = appendPadded(append(text, ':'), seconds, 2)
	if c.decimals == 0 || c.isUnfixed && micros == 0 {
		return text
	}
	return appendPadded(append(text, '.'), int(micros/microsPerUnit[c.decimals]), c.decimals)
}

// appendPadded prints a number with zeros before it, up to the width.
func appendPadded(text []byte, n, width int) []byte {
	for limit := 10; width > 1; width-- {
		if n < limit {
			text = append(text, '0')
		}
		limit *= 10
	}
	return record.AppendInt(text, int64(n))
}
