package record

import (
	"testing"
	"time"
)

// The walk counts Julian days one by one, back from the last of them, with a leap day in every fourth year.
func TestEveryJulianDayKeepsItsName(t *testing.T) {
	year, month, day := 1582, time.October, 4
	for days := int64(FirstGregorianDay - 1); year > -500; days-- {
		named := time.Date(year, month, day, 0, 0, 0, 0, time.UTC)
		want := named.Unix() / SecondsPerDay
		if got := FromJulian(days); got != want {
			t.Fatalf("%d-%d-%d became the day %d, want %d", year, month, day, got, want)
		}
		if got := ToJulian(want); got != days && named.Day() == day {
			t.Fatalf("%s has the Julian number %d, want %d", named, got, days)
		}
		day--
		if day > 0 {
			continue
		}
		month--
		if month == 0 {
			year, month = year-1, time.December
		}
		day = time.Date(2000+year%4, month+1, 0, 0, 0, 0, 0, time.UTC).Day()
	}
	if FromJulian(FirstGregorianDay) != FirstGregorianDay || ToJulian(FirstGregorianDay) != FirstGregorianDay {
		t.Error("the first Gregorian day moved")
	}
}

// The offsets are those that java.util.TimeZone gives for the year 1811.
func TestJavasOffsetForOldTimes(t *testing.T) {
	for name, want := range map[string]int64{
		"Z": 0, "America/New_York": -18000, "Asia/Shanghai": 28800, "Europe/Dublin": 0, "Australia/Sydney": 36000, "GMT+5:30": 19800,
	} {
		zone, err := LoadZone(name)
		if err != nil {
			t.Fatal(err)
		}
		if got := StandardOffset(zone); got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
}
