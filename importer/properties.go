package importer

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"sqoop/internal/hadoop/hadoopconf"
)

// settings are the properties that change what an import does.
type settings struct {
	baseName           string
	successMarker      bool
	scientificDecimals bool
	attempts           int
	// zone is the mappers', in which values are written.
	zone *time.Location
}

func readSettings(conf hadoopconf.Conf, zone *time.Location) (settings, error) {
	s := settings{baseName: conf.String("mapreduce.output.basename", "part"), zone: zone}
	successMarker, markerErr := conf.Bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true)
	plainDecimals, decimalErr := conf.Bool("sqoop.bigdecimal.format.string", true)
	attempts, attemptsErr := conf.Size("mapreduce.map.maxattempts", 4)
	s.successMarker = successMarker
	s.scientificDecimals = !plainDecimals
	s.attempts = int(max(attempts, 1))
	errs := []error{markerErr, decimalErr, attemptsErr}
	if strings.ContainsAny(s.baseName, "/:") || strings.ContainsAny(s.baseName[:1], "._") {
		errs = append(errs, fmt.Errorf("mapreduce.output.basename is %q; it must be a file's name that does not start with . or _", s.baseName))
	}
	var zoneErr error
	s.zone, zoneErr = conf.MapperZone(zone)
	return s, errors.Join(append(errs, zoneErr)...)
}
