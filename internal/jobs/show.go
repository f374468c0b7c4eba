package jobs

import (
	"strconv"
	"strings"

	"sqoop/internal/args"
	"sqoop/internal/sqoop1store"
	"sqoop/jobstore"
)

// Properties describes a job under the names that Apache Sqoop gives its settings. Secrets are masked.
func Properties(job jobstore.Job) map[string]string {
	flags := maskedFlags(job.Flags)
	if job.LastValue != "" {
		flags["last-value"] = []string{job.LastValue}
	}
	if strings.EqualFold(args.FromFlags(flags, nil).Value("incremental"), "append") {
		flags["append"] = []string{""}
	}
	properties := sqoop1store.Properties(args.FromFlags(flags, maskedWords(job.ConnectorArgs)))
	properties[sqoop1store.NeedsPassword] = strconv.FormatBool(job.NeedsPassword)
	return properties
}
