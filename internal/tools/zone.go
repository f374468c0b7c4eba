package tools

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"sqoop/internal/env"
	"sqoop/internal/logline"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// posixZone is a zone without summer time, such as CST-8, whose sign is the opposite of the usual one.
var posixZone = regexp.MustCompile(`^(?:[A-Za-z]{3,}|<[^>]+>)([+-]?)(\d\d?(?::\d\d)?)$`)

// localZone reads TZ. It finds the zone's name as well as its rules, because the database's session is put in the same zone.
func localZone(vars env.Env, log logline.Logger) *time.Location {
	name, isSet := vars.Lookup("TZ")
	name = strings.TrimPrefix(name, ":")
	if !isSet || filepath.IsAbs(name) {
		return zoneOfFile(cmp.Or(name, "/etc/localtime"))
	}
	if match := posixZone.FindStringSubmatch(name); match != nil {
		sign := "-"
		if match[1] == "-" {
			sign = "+"
		}
		name = sign + match[2]
	}
	zone, err := record.LoadZone(cmp.Or(name, "UTC"))
	if err != nil {
		log.Warnf(warning.UnknownZone, "Using UTC, because TZ is an %v.", err)
		return time.UTC
	}
	return zone
}

// zoneOfFile takes a zone's name from the place in zoneinfo to which a file leads.
// A file that lies elsewhere has no name, and gives the process's zone.
func zoneOfFile(path string) *time.Location {
	target, _ := filepath.EvalSymlinks(path)
	_, name, _ := strings.Cut(target, "zoneinfo/")
	zone, err := record.LoadZone(name)
	if err != nil {
		return time.Local
	}
	return zone
}
