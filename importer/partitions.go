package importer

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"sqoop/internal/db"
	"sqoop/internal/warning"
)

// handlePartitions finds the tables whose rows also come with an imported ancestor's. It excludes them, or warns.
// results and listed are in the same order.
func (a *allTables) handlePartitions(listed []db.Listed, results []TableResult) {
	isImported := map[string]bool{}
	for _, result := range results {
		isImported[result.Table] = !result.IsExcluded
	}
	var doubled, wider []string
	for i, table := range listed {
		covering := slices.DeleteFunc(slices.Clone(table.Ancestors), func(ancestor db.Ancestor) bool { return !isImported[ancestor.Name] })
		hasAllColumns := slices.ContainsFunc(covering, func(ancestor db.Ancestor) bool { return ancestor.HasAllColumns })
		switch {
		case results[i].IsExcluded, len(covering) == 0:
		case !a.SkipPartitions:
			doubled = append(doubled, table.Name)
		case hasAllColumns:
			results[i].IsExcluded = true
		default:
			wider = append(wider, table.Name)
		}
	}
	if len(doubled) > 0 {
		a.log.Warnf(warning.RowsTwice, "The rows of %s are written twice, under their own names and their parents', as in Sqoop: %.300s. "+
			"--skip-partitions leaves those tables out.",
			english.Plural(len(doubled), "partition or inheriting table", "partitions or inheriting tables"), strings.Join(doubled, ", "))
	}
	if len(wider) > 0 {
		a.log.Warnf(warning.RowsTwice, "%d inheriting tables have columns that their parents lack, so they are not skipped, and their rows are written twice: %.300s. "+
			"--exclude-tables leaves them out.", len(wider), strings.Join(wider, ", "))
	}
}
