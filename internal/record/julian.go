package record

import "time"

// Java's old classes, and so Apache Sqoop, Hive and Spark 2, count old times in two ways of their own. They put the
// days before 1582-10-15 on the Julian calendar, and give the times before 1900 the offset that the zone has today.
const (
	// FirstGregorianDay is 1582-10-15, in days since 1970.
	FirstGregorianDay = -141427
	// FirstAgreedSecond is the start of 1900 in UTC. From then on, all programs count alike.
	FirstAgreedSecond = -2208988800

	// julianEpoch is 1970-01-01, in days since 1 March of the Julian year 0.
	julianEpoch      = 719470
	daysPerLeapCycle = 4*365 + 1
)

// FromJulian returns the day that has the same year, month and day in our calendar as days has in Java's.
// A leap day that only the Julian calendar has becomes 1 March, as it does in Hive and Spark.
func FromJulian(days int64) int64 {
	if days >= FirstGregorianDay {
		return days
	}
	cycle, ofCycle := FloorDivide(days+julianEpoch, daysPerLeapCycle)
	year := min(ofCycle/365, 3)
	return daysSinceEpoch(int(4*cycle+year), 3, 1) + ofCycle - 365*year
}

// ToJulian undoes FromJulian. Java's calendar lacks 1582-10-05 to 1582-10-14, which come back ten days later.
func ToJulian(days int64) int64 {
	if days >= FirstGregorianDay {
		return days
	}
	year, month, _ := civilDate(days)
	if month <= 2 {
		year--
	}
	leapDays, _ := FloorDivide(int64(year), 4)
	sinceMarch := days - daysSinceEpoch(year, 3, 1)
	return 365*int64(year) + leapDays + sinceMarch - julianEpoch
}

// StandardOffset is how many seconds the zone is ahead of UTC nowadays, outside summer time.
func StandardOffset(zone *time.Location) int64 {
	const lastListedYear = 2037
	least := int64(SecondsPerDay)
	for month := time.January; month <= time.December; month++ {
		_, offset := time.Date(lastListedYear, month, 1, 0, 0, 0, 0, zone).Zone()
		least = min(least, int64(offset))
	}
	return least
}
