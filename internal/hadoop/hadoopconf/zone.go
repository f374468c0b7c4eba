package hadoopconf

import (
	"fmt"
	"regexp"
	"time"

	"sqoop/internal/record"
)

var javaZoneOption = regexp.MustCompile(`-Duser\.timezone=["']?([^\s"']+)`)

// MapperZone returns the time zone that Sqoop's mappers would have been started in.
func (c Conf) MapperZone(fallback *time.Location) (*time.Location, error) {
	matches := javaZoneOption.FindAllStringSubmatch(c.String("mapreduce.map.java.opts", c["mapred.child.java.opts"]), -1)
	if matches == nil {
		return fallback, nil
	}
	zone, err := record.LoadZone(matches[len(matches)-1][1])
	if err != nil {
		return fallback, fmt.Errorf("user.timezone: %w", err)
	}
	return zone, nil
}
