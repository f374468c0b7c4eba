package record

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"strconv"
	"time"
	_ "time/tzdata" // a static binary can't count on the machine's zone files
)

// javaZones are the short ids that Java accepts and the zone database lacks.
var javaZones = map[string]string{
	"AET": "Australia/Sydney", "BET": "America/Sao_Paulo", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
	"ECT": "Europe/Paris", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "PST": "America/Los_Angeles",
	"UT": "UTC", "Z": "UTC",
}

var fixedZone = regexp.MustCompile(`^(?:GMT|UTC|UT)?([+-])([01]?\d)(?::?([0-5]\d))?$`)

// LoadZone finds a zone by any name that Java takes, such as Asia/Tokyo, GMT+8 or -03:30.
func LoadZone(name string) (*time.Location, error) {
	if match := fixedZone.FindStringSubmatch(name); match != nil {
		hours, _ := strconv.Atoi(match[1] + match[2])
		minutes, _ := strconv.Atoi(match[1] + "0" + match[3])
		return time.FixedZone(fmt.Sprintf("%s%02s:%02s", match[1], match[2], match[3]), hours*3600+minutes*60), nil
	}
	if full, ok := javaZones[name]; ok {
		name = full
	}
	zone, err := time.LoadLocation(name)
	if err != nil || name == "" {
		return nil, fmt.Errorf("unknown time zone %q; use a name such as Europe/Berlin, or an offset such as GMT+8", name)
	}
	return zone, nil
}

// PortableZone takes a zone to a machine whose own zone, or whose edition of the rules, may differ.
type PortableZone struct {
	Name   string
	Rules  []byte
	Offset int
}

// NewPortableZone reads the zone's rules from where Go does.
func NewPortableZone(zone *time.Location) PortableZone {
	p := PortableZone{Name: zone.String()}
	if zone == time.Local {
		p.Name = "the client's zone" // The other machine would take "Local" for its own.
	}
	p.Rules, _ = os.ReadFile(rulesFile(zone)) // A fixed zone has none.
	_, p.Offset = time.Now().In(zone).Zone()
	return p
}

// rulesFile finds a zone's file from its name alone. Go names time.Local after the place that it was loaded from:
// "Local" for /etc/localtime, and otherwise the path or the name that TZ gave.
func rulesFile(zone *time.Location) string {
	name := zone.String()
	switch {
	case zone == time.Local && name == "Local":
		return "/etc/localtime"
	case zone == time.Local && path.IsAbs(name):
		return name
	default:
		return path.Join("/usr/share/zoneinfo", name)
	}
}

// Load makes the zone again.
func (p PortableZone) Load() *time.Location {
	if zone, err := time.LoadLocationFromTZData(p.Name, p.Rules); err == nil {
		return zone
	}
	if zone, err := LoadZone(p.Name); err == nil {
		return zone
	}
	return time.FixedZone(p.Name, p.Offset)
}

// IsRepeated reports whether t's zone shows the same wall time at another instant, as when summer time ends.
func IsRepeated(t time.Time) bool {
	start, end := t.ZoneBounds()
	_, offset := t.Zone()
	if !end.IsZero() {
		if _, next := end.Zone(); end.Unix()-t.Unix() <= int64(offset-next) {
			return true
		}
	}
	if start.IsZero() {
		return false
	}
	_, previous := start.Add(-time.Second).Zone()
	return t.Unix()-start.Unix() < int64(previous-offset)
}
