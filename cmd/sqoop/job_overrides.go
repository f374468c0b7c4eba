package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sqoop/importer"
	"sqoop/internal/args"
	"sqoop/internal/secret"
	"sqoop/jobstore"
)

// keepLastValue comes first among the overrides in the history.
const keepLastValue = "--keep-last-value"

var (
	directoryFlags = []string{"target-dir", "warehouse-dir"}
	tableFlags     = []string{"hive-database", "hive-table", "hcatalog-database", "hcatalog-table", "hbase-table", "column-family"}
	partitionFlags = []string{"hive-partition-value", "hcatalog-partition-values"}
)

// savedFlags tells the importer what the job would have done by itself. command has the overrides, own, applied.
func savedFlags(job jobstore.Job, command, own *args.Parsed) *importer.SavedFlags {
	saved := args.FromFlags(job.Flags, nil)
	return &importer.SavedFlags{
		Table:           saved.Value("table"),
		Where:           saved.Value("where"),
		Query:           saved.Value("query"),
		CheckColumn:     strings.TrimSpace(saved.Value("check-column")),
		OverridesTarget: overridesTarget(saved, command),
		NamesPartition:  slices.ContainsFunc(partitionFlags, own.Has),
	}
}

// overridesTarget leaves out the directory of an import into Hive or HBase, which does not say where the rows end up.
func overridesTarget(saved, command *args.Parsed) bool {
	flags := directoryFlags
	if slices.ContainsFunc([]string{"hive-import", "hcatalog-table", "hbase-table"}, command.Has) {
		flags = tableFlags
	}
	return slices.ContainsFunc(flags, func(flag string) bool { return command.Value(flag) != saved.Value(flag) })
}

// describeOverrides is one line for the history. own is nil if the flags after the -- could not be read.
func (c *jobCommand) describeOverrides(command, own *args.Parsed) string {
	var words []string
	if c.Has("keep-last-value") {
		words = append(words, keepLastValue)
	}
	if own == nil {
		return strings.Join(words, " ")
	}
	flags := own.Flags()
	for _, flag := range slices.Sorted(maps.Keys(flags)) {
		for _, value := range flags[flag] {
			words = append(words, args.Spelling(flag))
			if value == "" {
				continue
			}
			shown := maskedValue(flag, value, command.Flags())
			if slices.Contains(columnFlags, flag) {
				shown = secret.Mask(shown) // a query may log in to another server
			}
			words = append(words, args.QuoteWord(shown))
		}
	}
	if len(own.Rest) > 0 {
		words = append(words, "--")
	}
	for _, word := range maskedWords(own.Rest) {
		words = append(words, args.QuoteWord(word))
	}
	// A job's record holds a hundred runs, and is written whole.
	const longest = 2000
	return fmt.Sprintf("%.*s", longest, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
}
