package record

// The Gregorian calendar repeats every 400 years. Counting years from March puts each leap day at a year's end.
// Package time does the same arithmetic, at several times the cost in a row loop.
const (
	daysPerCycle = 146097
	// Counting starts this many cycles before the year 0, so that nothing is negative.
	shiftCycles = 25_000
	// epochDay is 1970-01-01 on that count.
	epochDay = shiftCycles*daysPerCycle + 719468
)

func daysIn(year, month int) int {
	if month == 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return int([...]uint8{31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1])
}

// DayNumber counts the days since 1970-01-01. It fails for a day that is not on the calendar.
func DayNumber(year, month, day int) (days int64, ok bool) {
	if month < 1 || month > 12 || day < 1 || day > 28 && day > daysIn(year, month) {
		return 0, false
	}
	return daysSinceEpoch(year, month, day), true
}

func daysSinceEpoch(year, month, day int) int64 {
	if month <= 2 {
		year--
		month += 12
	}
	y := uint64(year + 400*shiftCycles)
	sinceMarch := uint64(month - 3)
	return int64(365*y+y/4-y/100+y/400+(153*sinceMarch+2)/5) + int64(day) - 1 - epochDay
}

func civilDate(days int64) (year, month, day int) {
	quarters := 4*uint64(days+epochDay) + 3
	century := quarters / daysPerCycle
	ofCentury := uint32(quarters%daysPerCycle) | 3
	ofYear := ofCentury % 1461 / 4
	sinceMarch := (5*ofYear + 2) / 153
	year = int(100*century) + int(ofCentury/1461) - 400*shiftCycles
	month = int(sinceMarch) + 3
	if month > 12 {
		year++
		month -= 12
	}
	return year, month, int(ofYear-(153*sinceMarch+2)/5) + 1
}

// FloorDivide rounds down, as times before 1970 need. The remainder is never negative.
func FloorDivide(n, divisor int64) (quotient, remainder int64) {
	quotient = n / divisor
	remainder = n % divisor
	if remainder < 0 {
		return quotient - 1, remainder + divisor
	}
	return quotient, remainder
}
