package jobstore

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"sqoop/internal/db"
)

// The shared store's table, and the statements on it. Every value is a bound parameter.
const (
	tableName = "sqoop_jobs"

	selectNames  = "SELECT name FROM " + tableName
	selectJob    = "SELECT version, holder, job FROM " + tableName + " WHERE id = ?"
	selectHolder = "SELECT holder FROM " + tableName + " WHERE id = ?"
	insertJob    = "INSERT INTO " + tableName + " (id, name, version, job) VALUES (?, ?, ?, ?)"
	updateJob    = "UPDATE " + tableName + " SET job = ? WHERE id = ?"
	updateHolder = "UPDATE " + tableName + " SET holder = ? WHERE id = ?"
	deleteJob    = "DELETE FROM " + tableName + " WHERE id = ?"
)

// lockMode is the clause that ends a query for a job.
type lockMode string

const (
	noLocks  lockMode = ""
	lockRows lockMode = " FOR UPDATE"
)

var errInsert = errors.New("the shared job store refused the job")

// rowID is the same under any collation.
func rowID(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name))) }

// table is the shared store's records, for the length of one transaction.
type table struct {
	ctx  context.Context
	conn storeConn
	mode lockMode
	// holders has what we wrote into the rows of the jobs that we have locked.
	holders map[string]string
}

func (t *table) exec(sql string, arguments ...string) error {
	_, err := t.conn.Run(t.ctx, sql, arguments...)
	return explain(err)
}

// checkExists returns errNoStore before create.
func (t *table) checkExists() error {
	tables, err := t.conn.Tables(t.ctx)
	if err != nil {
		return explain(err)
	}
	if !slices.ContainsFunc(tables, func(listed db.Listed) bool { return listed.Name == tableName }) {
		return errNoStore
	}
	return nil
}

func (t *table) create() error {
	text := t.conn.LongText()
	return t.exec("CREATE TABLE " + tableName + " (id CHAR(64) PRIMARY KEY, name " + text + " NOT NULL, version INT NOT NULL, " +
		"holder " + text + ", job " + text + " NOT NULL)")
}

func (t *table) names() ([]string, error) {
	rows, err := t.conn.Run(t.ctx, selectNames)
	if err != nil {
		return nil, explain(err)
	}
	var names []string
	for _, row := range rows {
		names = append(names, row[0])
	}
	slices.Sort(names)
	return names, nil
}

// read also returns who locked the job last.
func (t *table) read(name string) (job Job, holder string, err error) {
	rows, err := t.conn.Run(t.ctx, selectJob+string(t.mode), rowID(name))
	if err != nil {
		return job, "", explain(err)
	}
	if len(rows) == 0 {
		return job, "", ErrNotFound
	}
	version, holder, content := rows[0][0], rows[0][1], rows[0][2]
	if version != strconv.Itoa(formatVersion) {
		return job, "", fmt.Errorf("the job %s has format %s, which a newer release wrote; use that release", name, version)
	}
	if json.Unmarshal([]byte(content), &job) != nil || job.Name != name {
		return job, "", fmt.Errorf("the job %s is damaged in the table %s, and was left untouched; "+
			"restore its row, or delete that and create the job again", name, tableName)
	}
	return job, holder, nil
}

// get also stops a run that has lost its lock to another.
func (t *table) get(name string) (Job, error) {
	job, holder, err := t.read(name)
	if err != nil {
		return job, err
	}
	if ours, isLocked := t.holders[name]; isLocked && holder != ours {
		return job, errTaken(name, holder)
	}
	return job, nil
}

func (t *table) put(name string, content []byte, isNew bool) error {
	if !isNew {
		return t.exec(updateJob, string(content), rowID(name))
	}
	if _, err := t.conn.Run(t.ctx, insertJob, rowID(name), name, strconv.Itoa(formatVersion), string(content)); err != nil {
		return fmt.Errorf("%w: %w", errInsert, err)
	}
	return nil
}

func (t *table) setHolder(name, holder string) error {
	return t.exec(updateHolder, holder, rowID(name))
}

func (t *table) remove(name string) error { return t.exec(deleteJob, rowID(name)) }
