package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"sqoop/internal/warning"
	"sqoop/jobstore"
)

const storeName = "jobs.db"

// storeURL captures what can be said of a URL without its password.
var storeURL = regexp.MustCompile(`(?i)^(jdbc:[a-z0-9]+(:[a-z]+)?|[a-z]+://)`)

var sharedStore = regexp.MustCompile(`(?i)^jdbc:(mysql|mariadb|postgresql):`)

// openStore leaves path empty for a shared store.
func (c *jobCommand) openStore() (err error) {
	given := strings.TrimSpace(c.setting("meta-connect"))
	source := "--meta-connect"
	if !c.Has("meta-connect") {
		source = c.flags.Property("meta-connect")
		if enabled, err := c.conf.Bool("sqoop.metastore.client.enable.autoconnect", true); err != nil || !enabled {
			return errors.Join(err, errors.New("sqoop.metastore.client.enable.autoconnect is not true; name the job store with --meta-connect"))
		}
	}
	if sharedStore.MatchString(given) {
		password := cmp.Or(c.setting("meta-password"), os.Getenv("SQOOP_META_PASSWORD"))
		c.store, err = jobstore.In(jobstore.Database{
			URL:      given,
			Username: c.setting("meta-username"),
			Password: password,
			Log:      c.logger,
		})
		return err
	}
	c.path, err = storePath(given, source)
	c.store = jobstore.At(c.path)
	return err
}

func storePath(given, source string) (string, error) {
	// Sqoop's own private metastore gets ours beside it.
	if file, isPrivate := strings.CutPrefix(given, "jdbc:hsqldb:file:"); isPrivate {
		file, _, _ = strings.Cut(file, ";")
		given = filepath.Join(filepath.Dir(file), strings.TrimPrefix(filepath.Base(file)+"."+storeName, "metastore.db."))
	}
	given = strings.TrimPrefix(given, "file://")
	if kind := storeURL.FindString(given); kind != "" {
		return "", fmt.Errorf("%s names a shared metastore (%s…) of a kind that is not supported; copy its jobs with 'sqoop job --migrate', "+
			"and give --meta-connect a MySQL or PostgreSQL database, or the path of a local store such as ~/.sqoop/%s", source, kind, storeName)
	}
	if relative, inHome := strings.CutPrefix(given, "~/"); inHome || given == "" {
		home, err := homeDir()
		if err != nil {
			return "", fmt.Errorf("cannot find the job store: %w; set HOME, or give --meta-connect", err)
		}
		given = filepath.Join(home, relative)
		if !inHome {
			given = filepath.Join(home, ".sqoop", storeName)
		}
	}
	if firstDir(given) != "" || strings.HasSuffix(given, "/") {
		given = filepath.Join(given, storeName)
	}
	return given, nil
}

// isOwnStore tells our file from one of Apache Sqoop's by bbolt's magic number.
func isOwnStore(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [4]byte
	_, err = file.ReadAt(magic[:], 16)
	return err == nil && string(magic[:]) == "\xed\xda\x0c\xed"
}

// moveJobs takes each job out of the file once the store has it, so that no host goes on with an old last value.
func (c *jobCommand) moveJobs(from *jobstore.Store) error {
	names, err := from.Names()
	if err != nil {
		return err
	}
	var moved []jobstore.Job
	for _, name := range names {
		old := &jobCommand{store: from, name: name}
		err = old.locked(func(job jobstore.Job) error {
			if err := c.store.Create(job); err != nil {
				return err
			}
			moved = append(moved, job)
			return from.Delete(name)
		})
		if errors.Is(err, jobstore.ErrExists) {
			c.log.Warnf(warning.JobStore, "The job %s exists already, and is left as it is in both stores.", name)
		} else if err != nil {
			return fmt.Errorf("%w; %d of %d jobs have been moved, and the same command moves the rest", err, len(moved), len(names))
		}
	}
	printMigrated(moved, len(names))
	if len(moved) < len(names) {
		return errors.New("some jobs are in both stores, each with a last value of its own; delete the wrong one of each, and run this again")
	}
	return nil
}
