package jobs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/sqoop1store"
	"sqoop/internal/warning"
	"sqoop/jobstore"
)

// Migration says which of another store's jobs were brought over.
type Migration struct {
	Jobs []jobstore.Job
	// Found counts all jobs of the other store.
	Found int
}

// Migrate copies the jobs from Apache Sqoop's metastore.db.script, or moves those of another local store of ours.
// It never overwrites a job, whose last value may have moved on since an earlier migration.
// If it went through all jobs, it returns a Migration, even beside an error.
func (s *Store) Migrate(path string, conf hadoopconf.Conf, tools Tools) (*Migration, error) {
	if isOurStore(path) {
		migration, err := s.moveJobs(jobstore.At(path))
		return migration, s.explainMissing(path, err)
	}
	found, err := sqoop1store.ReadJobs(path)
	if err != nil {
		return nil, err
	}
	existing, err := s.records.Names()
	if err != nil {
		return nil, err
	}
	migration := &Migration{Found: len(found)}
	for _, old := range found {
		if slices.Contains(existing, old.Name) {
			s.log.Warnf(warning.JobStore, "The job %s exists already, and is left as it is.", old.Name)
			continue
		}
		job, err := s.convert(old, conf)
		if err != nil {
			return nil, err
		}
		// A job that this release can't run is kept all the same, so that it is not lost.
		if err := checkRunnable(old, tools); err != nil {
			s.log.Warnf(warning.JobStore, "The job %s is kept, but can't run: %v.", job.Name, err)
		} else if job.NeedsPassword {
			s.log.Warnf(warning.Password, "The job %s has no stored password. Under cron, %s.", job.Name, PasswordRemedy)
		}
		migration.Jobs = append(migration.Jobs, job)
	}
	if err := s.records.Create(migration.Jobs...); err != nil {
		return nil, err
	}
	return migration, nil
}

// convert keeps a job's secrets only if the site, or the job itself, asks for that.
func (s *Store) convert(old sqoop1store.Job, conf hadoopconf.Conf) (jobstore.Job, error) {
	job := newRecord(Definition{
		Name:          old.Name,
		Tool:          old.Tool,
		Flags:         old.Command.Flags(),
		ConnectorArgs: old.Command.Rest,
		NeedsPassword: old.NeedsPassword,
	})
	storesSecrets, err := StoresSecrets(conf)
	if err != nil {
		return jobstore.Job{}, err
	}
	if storesSecrets || slices.Contains(job.Flags["D"], recordPassword+"=true") {
		return job, nil
	}
	if err := withholdSecrets(&job, s.log); err != nil {
		return jobstore.Job{}, fmt.Errorf("the job %s: %w", job.Name, err)
	}
	return job, nil
}

func checkRunnable(old sqoop1store.Job, tools Tools) error {
	table, err := tools.Flags(old.Tool)
	if err != nil {
		return err
	}
	return table.Check(old.Command)
}

// isOurStore tells our file from one of Apache Sqoop's by bbolt's magic number.
func isOurStore(path string) bool {
	const (
		magic       = "\xed\xda\x0c\xed"
		magicOffset = 16
	)
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	found := make([]byte, len(magic))
	_, err = file.ReadAt(found, magicOffset)
	return err == nil && string(found) == magic
}

// moveJobs takes each job out of the file once the store has it, so that no host goes on with an old last value.
func (s *Store) moveJobs(from *jobstore.Store) (*Migration, error) {
	names, err := from.Names()
	if err != nil {
		return nil, err
	}
	var moved []jobstore.Job
	for _, name := range names {
		err := withLock(context.Background(), from, name, func(_ context.Context, job jobstore.Job) error {
			if err := s.records.Create(job); err != nil {
				return err
			}
			moved = append(moved, job)
			return from.Delete(name)
		})
		if errors.Is(err, jobstore.ErrExists) {
			s.log.Warnf(warning.JobStore, "The job %s exists already, and is left as it is in both stores.", name)
		} else if err != nil {
			return nil, fmt.Errorf("%w; %d of %d jobs have been moved, and the same command moves the rest",
				err, len(moved), len(names))
		}
	}
	migration := &Migration{Jobs: moved, Found: len(names)}
	if len(moved) < len(names) {
		return migration, errors.New("some jobs are in both stores, each with a last value of its own; " +
			"delete the wrong one of each, and run this again")
	}
	return migration, nil
}
