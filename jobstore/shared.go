package jobstore

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/db/engines"
	"sqoop/internal/logline"
	"sqoop/internal/record"
)

// Database is a MySQL or PostgreSQL database in which several hosts keep their jobs.
type Database struct {
	// URL is a JDBC URL.
	URL, Username, Password string
	Log                     *slog.Logger
}

// In returns the store in a database, without contacting it. The first Create makes its table.
// One goroutine owns the result.
func In(database Database) (*Store, error) {
	url, err := db.ParseURL(database.URL, nil)
	if err != nil {
		return nil, err
	}
	if !engines.IsNative(url) {
		return nil, fmt.Errorf("jdbc:%s: is not supported for a job store; use MySQL or PostgreSQL", url.Scheme)
	}
	s := &shared{holders: map[string]string{}}
	s.source, err = engines.Open(db.Options{
		URL:      url,
		User:     database.Username,
		Password: database.Password,
		Writes:   true,
		Label:    "job store",
		Zone:     time.UTC,
		Log:      logline.From(database.Log, "tool.JobTool"),
	})
	return &Store{s}, err
}

const (
	tableName = "sqoop_jobs"
	// callTimeout bounds one transaction. lockTimeout is how long the server keeps the lock of a host that has gone silent.
	callTimeout, lockTimeout = time.Minute, 2 * time.Minute
	freshFor                 = time.Second
)

// shared keeps a connection only between calls that follow each other closely, so that none can have been dropped as idle.
type shared struct {
	source db.Database
	// holders has what we wrote into the rows of the jobs that we have locked.
	holders map[string]string
	idle    *transaction
	// expiry closes idle.
	expiry *time.Timer
}

func (s *shared) close() {
	if s.idle != nil && s.expiry.Stop() {
		s.idle.conn.Close()
	}
	s.idle = nil
}

// rowID is the same under any collation.
func rowID(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name))) }

// transaction is the table's records.
type transaction struct {
	*shared
	ctx    context.Context
	conn   db.Conn
	loader db.Loader
	// locking ends a query whose rows may be changed.
	locking string
}

func (s *shared) transact(locking string, use func(*transaction) error) (err error) {
	ctx, cancel := context.WithTimeoutCause(context.Background(), callTimeout, fmt.Errorf("no answer in %v", callTimeout))
	defer cancel()
	if s.idle != nil && !s.expiry.Stop() {
		s.idle = nil
	}
	if s.idle == nil {
		if s.idle, err = s.connect(ctx); err != nil {
			return err
		}
	}
	t := s.idle
	t.ctx = ctx
	t.locking = locking
	if err = use(t); err == nil {
		err = explain(t.loader.Commit(ctx))
	}
	if err != nil {
		t.conn.Close()
		s.idle = nil
	} else {
		s.expiry = time.AfterFunc(freshFor, t.conn.Close)
	}
	return err
}

func (s *shared) connect(ctx context.Context) (t *transaction, err error) {
	t = &transaction{shared: s}
	if t.conn, err = s.source.Connect(ctx); err != nil {
		return nil, fmt.Errorf("cannot open the shared job store: %w; see --meta-connect, --meta-username and --meta-password", err)
	}
	if t.loader, err = t.conn.BeginLoad(ctx, db.LoadRequest{Target: &db.Target{}, IsAlone: true}); err != nil {
		t.conn.Close()
		return nil, explain(err)
	}
	return t, nil
}

func explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the shared job store failed: %w", err)
}

func (s *shared) withTable(locking string, use func(*transaction) error) error {
	return s.transact(locking, func(t *transaction) error {
		tables, err := t.conn.Tables(t.ctx)
		if err != nil {
			return explain(err)
		}
		if !slices.ContainsFunc(tables, func(table db.Listed) bool { return table.Name == tableName }) {
			return errNoStore
		}
		return use(t)
	})
}

func (s *shared) view(read func(records) error) error {
	return s.withTable("", func(t *transaction) error { return read(t) })
}

// update tries again after a refusal, which two hosts that create one job cause each other.
func (s *shared) update(change func(records) error) error {
	run := func() error { return s.withTable(" FOR UPDATE", func(t *transaction) error { return change(t) }) }
	if err := run(); !errors.Is(err, errInsert) {
		return err
	}
	return run()
}

var errInsert = errors.New("the shared job store refused the job")

// create looks first, so that an account that may not create tables can use one that was made for it.
func (s *shared) create() error {
	look := func() error { return s.view(func(records) error { return nil }) }
	if err := look(); !errors.Is(err, errNoStore) {
		return err
	}
	err := s.transact("", func(t *transaction) error {
		return t.exec("CREATE TABLE %s (id CHAR(64) PRIMARY KEY, name %s NOT NULL, version INT NOT NULL, holder %[2]s, job %[2]s NOT NULL)", s.source.LongText())
	})
	if err != nil && look() != nil {
		return err
	}
	return nil
}

// exec puts the table's name in front of the arguments.
func (t *transaction) exec(format string, args ...any) error {
	return explain(t.loader.Exec(t.ctx, fmt.Sprintf(format, append([]any{tableName}, args...)...)))
}

func (t *transaction) quoted(text string) string { return t.source.Literal(record.String, text) }

func (t *transaction) names() ([]string, error) {
	names, err := db.FirstColumn(db.Rows(t.ctx, t.conn, "SELECT name FROM "+tableName))
	return slices.Sorted(slices.Values(names)), explain(err)
}

func (t *transaction) read(name string) (job Job, holder string, err error) {
	rows, _, err := db.Rows(t.ctx, t.conn, fmt.Sprintf("SELECT version, holder, job FROM %s WHERE id = '%s'%s", tableName, rowID(name), t.locking))
	switch {
	case err != nil:
		return job, "", explain(err)
	case len(rows) == 0:
		return job, "", ErrNotFound
	case rows[0][0].String() != fmt.Sprint(formatVersion):
		return job, "", fmt.Errorf("the job %s has format %s, which a newer release wrote; use that release", name, &rows[0][0])
	case json.Unmarshal(rows[0][2].Bytes, &job) != nil || job.Name != name:
		return job, "", fmt.Errorf("the job %s is damaged in the table %s, and was left untouched; restore its row, or delete that and create the job again", name, tableName)
	}
	return job, rows[0][1].String(), nil
}

// get also stops a run that has lost its lock to another.
func (t *transaction) get(name string) (Job, error) {
	job, holder, err := t.read(name)
	if mine, isLocked := t.holders[name]; err == nil && isLocked && holder != mine {
		err = errTaken(name, holder)
	}
	return job, err
}

func (t *transaction) put(name string, content []byte, isNew bool) error {
	if !isNew {
		return t.exec("UPDATE %s SET job = %s WHERE id = '%s'", t.quoted(string(content)), rowID(name))
	}
	err := t.exec("INSERT INTO %s (id, name, version, job) VALUES ('%s', %s, %d, %s)", rowID(name), t.quoted(name), formatVersion, t.quoted(string(content)))
	if err != nil {
		return fmt.Errorf("%w: %w", errInsert, errors.Unwrap(err))
	}
	return nil
}

func (t *transaction) remove(name string) error {
	return t.exec("DELETE FROM %s WHERE id = '%s'", rowID(name))
}
