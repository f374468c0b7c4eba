package sqoop1store

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"sqoop/internal/args"
)

// Job is one that Apache Sqoop saved.
type Job struct {
	Name, Tool    string
	Command       *args.Parsed
	NeedsPassword bool
}

// internalSetting matches what Sqoop adds to every job's configuration.
var internalSetting = regexp.MustCompile(`^(sqoop\.job\.storage\.|sqoop\.oracle\.escaping\.|sqoop\.metastore\.(server|client\.(autoconnect|enable))|` +
	`mapreduce\.client\.genericoptionsparser\.used$|mapred\.used\.genericoptionsparser$)`)

// ReadJobs returns the jobs of a metastore's .script file, sorted, with the changes in the .log beside it.
func ReadJobs(path string) ([]Job, error) {
	table, err := readDatabase(path)
	if err != nil {
		return nil, err
	}
	byJob := map[string]map[string]map[string]string{}
	for key, value := range table {
		if byJob[key.job] == nil {
			byJob[key.job] = map[string]map[string]string{"schema": {}, "SqoopOptions": {}, "config": {}}
		}
		if class := byJob[key.job][key.class]; class != nil && value != nil {
			class[key.property] = *value
		}
	}
	var jobs []Job
	for _, name := range slices.Sorted(maps.Keys(byJob)) {
		job, err := newJob(name, byJob[name])
		if err != nil {
			return nil, fmt.Errorf("the job %s in %s can't be read: %w", name, path, err)
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func newJob(name string, classes map[string]map[string]string) (Job, error) {
	options := classes["SqoopOptions"]
	job := Job{Name: name, Tool: classes["schema"]["sqoop.tool"], NeedsPassword: options[NeedsPassword] == "true"}
	// Sqoop stores these for every job, whatever its flags, and in no order.
	for _, p := range slices.Concat(delimiters, pairs("=incremental.mode =hdfs.file.format =mapreduce.num.mappers")) {
		if options[p.property] == "" || job.Tool == "" {
			return job, fmt.Errorf("it lacks its tool or %s, so the file is cut short", p.property)
		}
	}
	flags, rest, err := command(options)
	if err != nil {
		return job, err
	}
	for _, key := range slices.Sorted(maps.Keys(classes["config"])) {
		if !internalSetting.MatchString(key) {
			flags["D"] = append(flags["D"], key+"="+classes["config"][key])
		}
	}
	job.Command = args.FromFlags(flags, rest)
	return job, nil
}
