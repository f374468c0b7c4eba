package importer

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"sqoop/internal/hadoop/hadoopconf"
)

// properties are those of Hadoop and Sqoop that change what an import does.
type properties struct {
	baseName           string
	successMarker      bool
	scientificDecimals bool
	attempts           int
	// zone is the mappers', in which values are written.
	zone *time.Location
}

func readProperties(conf hadoopconf.Conf, localZone *time.Location) (properties, error) {
	successMarker, markerErr := conf.Bool("mapreduce.fileoutputcommitter.marksuccessfuljobs", true)
	plainDecimals, decimalErr := conf.Bool("sqoop.bigdecimal.format.string", true)
	attempts, attemptsErr := conf.Size("mapreduce.map.maxattempts", 4)
	baseName := conf.String("mapreduce.output.basename", "part")
	var nameErr error
	if strings.ContainsAny(baseName, "/:") || strings.ContainsAny(baseName[:1], "._") {
		nameErr = fmt.Errorf("mapreduce.output.basename is %q; it must be a file's name that does not start with . or _", baseName)
	}
	zone, zoneErr := conf.MapperZone(localZone)
	return properties{
		baseName:           baseName,
		successMarker:      successMarker,
		scientificDecimals: !plainDecimals,
		attempts:           int(max(attempts, 1)),
		zone:               zone,
	}, errors.Join(markerErr, decimalErr, attemptsErr, nameErr, zoneErr)
}
