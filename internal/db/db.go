// Package db is the interface to databases. What differs between engines stays in the packages below it.
package db

import (
	"context"
	"fmt"
	"time"

	"sqoop/internal/env"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/logline"
	"sqoop/internal/record"
)

// ConnectTimeout bounds a connection attempt, login included, unless the URL sets another bound.
const ConnectTimeout = 30 * time.Second

// Options say how to reach a database.
type Options struct {
	Login Login
	// Env is the environment of a JDBC driver's Java.
	Env env.Env
	URL URL
	// User and Password win over those in the URL.
	User, Password string
	// ConnectorArgs are the arguments after "--".
	ConnectorArgs []string
	// Direct asks for the settings of the engine's own dump tool.
	Direct bool
	// ExactTypes asks for the types that columns are stored in, where JDBC drivers make others of them.
	ExactTypes bool
	// Writes asks for connections that may write.
	Writes bool
	// NeedsOneMoment asks that a statement see one moment, on a server where that takes locks.
	NeedsOneMoment bool
	// Properties say how to run a JDBC driver.
	Properties hadoopconf.Conf
	// Label tells a DBA what the connections are for, such as "import: orders".
	Label string
	// Zone is the client's time zone.
	Zone *time.Location
	Log  logline.Logger
}

// Database is a database that has been described but not yet contacted. Several goroutines may use it.
type Database interface {
	Dialect
	Identifier
	Connect(ctx context.Context) (Conn, error)
	// IsEmbedded reports whether the database lies on this machine's disk, with no server before it.
	IsEmbedded() bool
	// Close ends whatever its connections shared.
	Close()
}

// TimeZoneOverride is a Database whose times Sqoop may write in another zone than the client's.
type TimeZoneOverride interface{ Zone() *time.Location }

// TaskFiles is a Database that needs files of this machine. It must have had a connection.
type TaskFiles interface {
	// TaskFiles returns those, and the properties for a process that has them in its working directory, under their TaskFileName.
	TaskFiles() (files []string, properties hadoopconf.Conf)
}

// TaskFileName names a TaskFiles's file by its index.
func TaskFileName(index int) string { return fmt.Sprintf("sqoop-%d.jar", index) }

// SnapshotJoiner is a Database whose snapshots have names, by which other processes can join them.
type SnapshotJoiner interface {
	// Join takes SQL that selects everything that will be read. It may return ErrSnapshotLost.
	Join(ctx context.Context, snapshot, sql string) (Conn, error)
}

// Dialect writes an engine's SQL.
type Dialect interface {
	// Quote makes an identifier of a name.
	Quote(name string) string
	// Literal writes a value of the given type, from its text or, for Binary, its bytes.
	Literal(t record.Type, value string) string
	// SplitKey returns an expression that the server both sorts and compares in one way, and its type.
	SplitKey(expression string, column record.Column) (string, record.Column)
	// LongText is the type of a column for any text.
	LongText() string
	// CheckColumnSQL says how a check column is read and compared.
	CheckColumnSQL(column record.Column) CheckColumnSQL
	// Sample picks about the given fraction of rows, by a clause after FROM's table or by a condition.
	// table is nil for a query.
	Sample(table *Table, fraction float64) (clause, condition string)
	// Direct describes the text that Sqoop's --direct gets from this engine, or is nil if there is no such mode.
	Direct() *DirectForm
}

// DirectForm is how an engine's own dump tool writes rows.
type DirectForm struct {
	// CSV is set for the rules of PostgreSQL's COPY, and unset for those of mysqldump.
	CSV  bool
	Null string
	// True and False are empty where a boolean is written as its number.
	True, False string
	// OneStream says that Sqoop writes one file, whatever the number of mappers.
	OneStream bool
}

// Conn is one connection, used by one goroutine at a time. Ending a call's context stops the server's work too.
type Conn interface {
	// Table finds a table or a view by the name that a user gave.
	Table(ctx context.Context, name string) (*Table, error)
	// Tables lists those of the connection's schema that Sqoop lists, and Databases the server's. Both are sorted.
	Tables(ctx context.Context) ([]Listed, error)
	Databases(ctx context.Context) ([]string, error)
	// Execute runs a user's statement and commits it. It needs Options.Writes, and is the connection's last use.
	Execute(ctx context.Context, sql string, results Results) error
	// Describe returns a query's columns without reading its rows.
	Describe(ctx context.Context, sql string) ([]record.Column, error)
	// Read calls each for every row, and returns nil only after the last one. The row is reused.
	Read(ctx context.Context, query Query, each func(row []record.Value) error) ([]record.Column, error)
	// HasRows takes what follows a select list.
	HasRows(ctx context.Context, from string) (bool, error)
	// SafeCuts drops the cuts at which the server's comparisons of key are unreliable.
	SafeCuts(ctx context.Context, key record.Column, cuts []string) ([]string, error)
	// OpenSnapshot opens a snapshot. This connection must stay open and unused until the snapshot is closed.
	// It returns a *NoSnapshotError if the server can't give one, and stays usable then.
	OpenSnapshot(ctx context.Context, request SnapshotRequest) (Snapshot, error)
	// BeginRepeatableRead makes this connection's next statements see a table at one moment, which is its snapshot's if it has one.
	// It releases the tables that were read before. It returns a *NoSnapshotError as OpenSnapshot does.
	BeginRepeatableRead(ctx context.Context, table *Table) error
	// Now reads the server's clock.
	Now(ctx context.Context) (time.Time, error)
	// Offsets returns, for a moment, the offset of each zone in which the server may stamp a column that has none.
	// The session's comes first, and the zones are the same in every call.
	Offsets(ctx context.Context, at time.Time) ([]time.Duration, error)
	// WaitForWriters waits until the rows of a range that are being written have been committed or rolled back.
	WaitForWriters(ctx context.Context, request WaitRequest) (OldestOpenWrite, error)
	// LastID returns, as SQL, the last value that the server drew for a table's column, or "" if that is not known.
	LastID(ctx context.Context, table *Table, column string) (string, error)
	// FindTarget finds a table or, if that is empty, a procedure to write to.
	FindTarget(ctx context.Context, table, procedure string) (*Target, error)
	// BeginLoad needs Options.Writes. The connection serves only the Loader from then on.
	BeginLoad(ctx context.Context, request LoadRequest) (Loader, error)
	// TryAdvisoryLock takes a lock in this database, whose name is 64 hex digits, unless another session has it.
	// It lasts until the connection closes, or has been silent for patience.
	TryAdvisoryLock(ctx context.Context, name string, patience time.Duration) (bool, error)
	// Alive reports whether the connection, and any snapshot that it is in, outlived the last error.
	Alive() bool
	// Close may be called twice.
	Close()
}

// Query is a statement to read.
type Query struct {
	SQL string
	// Columns, if set, are what Describe returned. Other columns in the result are an error.
	// Without them, dated values come as text.
	Columns []record.Column
	// AsText marks the columns whose values are wanted as the server's own text. It may be nil.
	AsText []bool
	// LossCounter counts the values that were changed. It may be nil.
	LossCounter *record.LossCounter
}

// WantsText reports whether a column is wanted as the server's text.
func (q Query) WantsText(column int) bool { return q.AsText != nil && q.AsText[column] }

// CheckColumns catches a table that was altered after it was described.
func (q Query) CheckColumns(got []record.Column) error {
	for i, want := range q.Columns {
		if len(got) != len(q.Columns) || got[i].Type != want.Type || got[i].SQLType != want.SQLType || got[i].Scale != want.Scale {
			return fmt.Errorf("the columns changed during the run, at or after %s; run it again", want.Name)
		}
	}
	return nil
}

// Table describes a table or a view.
type Table struct {
	// SQL is the quoted and, where needed, qualified name.
	SQL     string
	Columns []record.Column
	// PrimaryKey is empty if there is none. It may name invisible columns, which Columns lacks.
	PrimaryKey []string
	IsView     bool
	// Unversioned, if set, says why no transaction sees the table at one moment.
	Unversioned string
	// Rows is the server's estimate, or 0.
	Rows int64
	// Pages is set if the table can be split by where its rows are stored.
	Pages *Pages
}

// Pages describes a table's storage. A row keeps its place only within one snapshot.
type Pages struct {
	// Key is the expression for a row's place, and Literal gives the first place on a page.
	Key     string
	Literal func(page int64) string
	Count   int64
}

// SnapshotRequest asks for connections that all see one moment.
type SnapshotRequest struct {
	// MayBePartial accepts a snapshot that covers only some of a query's tables.
	MayBePartial bool
	// SQL selects everything that will be read, from Table unless that is nil.
	SQL   string
	Table *Table
	// Listed, in place of those, names several tables.
	Listed  []string
	Readers int
}

// Snapshot hands out connections that see one moment. Several goroutines may use it.
type Snapshot interface {
	// Join succeeds for the requested number of readers. After that it may return ErrSnapshotLost.
	Join(ctx context.Context) (Conn, error)
	// Name is "" unless an SnapshotJoiner can join it.
	Name() string
	// Close closes the connections that nobody took.
	Close()
}

// Rows reads a small result into memory.
func Rows(ctx context.Context, conn Conn, sql string) ([][]record.Value, []record.Column, error) {
	var rows [][]record.Value
	columns, err := conn.Read(ctx, Query{SQL: sql}, func(row []record.Value) error {
		rows = append(rows, Keep(row))
		return nil
	})
	return rows, columns, err
}

// HasRowsByLimit serves a server that has LIMIT.
func HasRowsByLimit(ctx context.Context, conn Conn, from string) (bool, error) {
	rows, _, err := Rows(ctx, conn, "SELECT 1 "+from+" LIMIT 1")
	return len(rows) > 0, err
}

// Keep copies a borrowed row.
func Keep(row []record.Value) []record.Value {
	kept := make([]record.Value, len(row))
	for i, v := range row {
		kept[i], kept[i].Bytes = v, append([]byte(nil), v.Bytes...)
	}
	return kept
}
