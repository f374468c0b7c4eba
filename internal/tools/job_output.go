package tools

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"
	"time"

	"sqoop/internal/jobs"
	"sqoop/jobstore"
)

func listJobs(out io.Writer, store *jobs.Store) error {
	names, err := store.Names()
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "Available jobs:")
	for _, name := range names {
		fmt.Fprintln(out, "  "+name)
	}
	return nil
}

func showJob(out io.Writer, store *jobs.Store, name string) error {
	job, err := store.Get(name)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "Job: %s\nTool: %s\nOptions:\n----------------------------\n", job.Name, job.Tool)
	properties := jobs.Properties(job)
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		fmt.Fprintf(out, "%s = %s\n", key, properties[key])
	}
	return nil
}

func printHistory(out io.Writer, history []jobstore.Run, zone *time.Location) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	// The last column is there only if it has something to say, so that other jobs' lines still end in their outcome.
	hasOverrides := slices.ContainsFunc(history, func(run jobstore.Run) bool { return run.Overrides != "" })
	heading := "STARTED\tSECONDS\tROWS\tFROM\tTO\tOUTCOME"
	if hasOverrides {
		heading += "\tOVERRIDES"
	}
	fmt.Fprintln(table, heading)
	for _, run := range history {
		started := run.Started.In(zone).Format(time.DateTime)
		line := fmt.Sprintf("%s\t%.2f\t%d\t%s\t%s\t%s",
			started, run.Seconds, run.Rows, cmp.Or(run.From, "-"), cmp.Or(run.To, "-"), run.Outcome)
		if hasOverrides {
			line += "\t" + cmp.Or(run.Overrides, "-")
		}
		fmt.Fprintln(table, line)
	}
	return table.Flush()
}

func printMigration(out io.Writer, migration jobs.Migration) {
	fmt.Fprintf(out, "Migrated %d of %d jobs:\n", len(migration.Jobs), migration.Found)
	for _, job := range migration.Jobs {
		line := fmt.Sprintf("  %s (%s)", job.Name, job.Tool)
		if job.LastValue != "" {
			line += " last value " + job.LastValue
		}
		fmt.Fprintln(out, line)
	}
}
