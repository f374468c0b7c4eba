package storage

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Some table formats keep removed and unfinished files beside the valid ones, and only their own log tells which is which.

// tableMarks are the entries by which a directory shows that it is such a table, or a partition of one.
var tableMarks = []struct {
	table string
	name  *regexp.Regexp
}{
	{"a Delta Lake", regexp.MustCompile(`^_delta_log$`)},
	{"a Hudi", regexp.MustCompile(`^\.hoodie(_partition_metadata.*)?$`)},
}

var (
	acidDir = regexp.MustCompile(`^(base_\d+|(delete_)?delta_\d+_\d+)(_v?\d+)?$`)
	// insideTable matches the directories that lie between a table's root and its files.
	insideTable = regexp.MustCompile(`=|^data$|^bucket-\d+$`)
)

// refuseTable also looks above a directory whose name is that of a table's partition.
func refuseTable(dir Location, entries []Info) error {
	for root := dir; ; {
		if table := tableAt(root, entries); table != "" {
			return fmt.Errorf("%s is %s table, whose files include removed and unfinished rows; "+
				"have the table's own engine copy its rows to a plain directory, and use that", root, table)
		}
		if !insideTable.MatchString(path.Base(root.Path)) {
			return nil
		}
		root.Path = path.Dir(root.Path)
		entries, _ = root.FS.List(root.Path) // a user need not have the right to list it
	}
}

// tableAt returns the kind of table whose root has these entries, or "".
func tableAt(root Location, entries []Info) string {
	hasDir := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry Info) bool { return entry.IsDir && entry.Name == name })
	}
	for _, entry := range entries {
		if entry.IsDir && acidDir.MatchString(entry.Name) {
			return "a transactional Hive (ACID)"
		}
		for _, mark := range tableMarks {
			if isHidden(entry.Name) && mark.name.MatchString(entry.Name) {
				return mark.table
			}
		}
	}
	if hasDir("snapshot") && hasDir("manifest") && hasDir("schema") {
		return "a Paimon"
	}
	if hasDir("metadata") {
		metadata, _ := root.FS.List(root.Join("metadata").Path) // any other directory may have that name
		if slices.ContainsFunc(metadata, func(entry Info) bool { return strings.Contains(entry.Name, ".metadata.json") }) {
			return "an Iceberg"
		}
	}
	return ""
}

// keeperOf names a program whose files are usually, but not always, all valid.
func keeperOf(dir Location, entries []Info) string {
	if acidDir.MatchString(path.Base(dir.Path)) {
		return "Hive's transactions"
	}
	if slices.ContainsFunc(entries, func(entry Info) bool { return entry.Name == "_spark_metadata" }) {
		return "Spark's streaming"
	}
	return ""
}
