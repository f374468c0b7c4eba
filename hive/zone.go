package hive

import (
	"bytes"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// zoneLabel names, in Avro and Parquet files, the zone on whose clock Hive is to show their timestamps.
// A zone without a name is given as its present offset.
func zoneLabel(zone *time.Location) string {
	if name := javaName(zone); name != "" {
		return name
	}
	return time.Now().In(zone).Format("-07:00")
}

var otherOffset = record.Loss{
	Kind:   warning.UnknownZone,
	What:   "had another offset than today's, which Hive will apply to all, since the local zone has no name",
	Remedy: "set TZ to a name such as Europe/Berlin",
}

// newOffsetCounter counts the timestamps that the label does not suit. It returns nil if that suits all.
func (l *Layout) newOffsetCounter(b binding, losses *record.LossCounter) record.Converter {
	zone := l.Spec.Zone
	isOffset := strings.HasPrefix(l.Spec.HiveZone, "+") || strings.HasPrefix(l.Spec.HiveZone, "-")
	if !isOffset || zone.String() == l.Spec.HiveZone || !l.Spec.Kind.Traits().HasSchema || b.to.Type != record.Timestamp {
		return nil
	}
	labelled, err := record.LoadZone(l.Spec.HiveZone)
	if err != nil {
		return nil
	}
	_, want := time.Now().In(labelled).Zone()
	delivered := b.delivered().Type
	count := losses.Counter(b.from.Name, otherOffset)
	return func(v *record.Value) error {
		dateTime, _ := v.DateTime(delivered)
		if _, offset := dateTime.In(zone).Zone(); offset != want {
			*count++
		}
		return nil
	}
}

var (
	// variantPrefix is a directory with a second copy of the zone database.
	variantPrefix = regexp.MustCompile(`^(posix|right)/`)
	// notInJava are in the zone database, and java.time.ZoneId refuses them. Hive can't read a file that names one.
	notInJava = []string{"EST", "MST", "HST", "ROC", "Factory", "localtime", "posixrules"}
)

// javaName returns "" for a zone that has none.
func javaName(zone *time.Location) string {
	name := variantPrefix.ReplaceAllString(zone.String(), "")
	if _, err := record.LoadZone(name); err == nil && zone != time.Local && !slices.Contains(notInJava, name) {
		return name
	}
	return findRules(record.NewPortableZone(zone).Rules)
}

// findRules looks for the file of which /etc/localtime is a copy, as Java does.
func findRules(rules []byte) (name string) {
	if len(rules) == 0 {
		return ""
	}
	zones := os.DirFS("/usr/share/zoneinfo")
	// What can't be read is not found.
	_ = fs.WalkDir(zones, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || variantPrefix.MatchString(path) || slices.Contains(notInJava, path) {
			return nil //nolint:nilerr // the other files may still match
		}
		if content, err := fs.ReadFile(zones, path); err == nil && bytes.Equal(content, rules) {
			name = path
			return fs.SkipAll
		}
		return nil
	})
	return name
}
