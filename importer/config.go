package importer

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"
	"unicode/utf8"

	"sqoop/hive"
)

// Config describes one import. Its fields are those of `sqoop import`, and their zero values are its defaults.
type Config struct {
	// URL is a JDBC URL. URLParams add to its parameters, and ConnectorArgs are the arguments after "--".
	URL                string
	URLParams          map[string]string
	Username, Password string
	ConnectorArgs      []string

	// Either Table or Query is set. Columns and Where narrow a Table, and a Query holds $CONDITIONS.
	Table, Where, Query string
	Columns             []string
	// SkipPartitions makes RunAll leave out a table whose rows and columns all come with its parent.
	SkipPartitions bool
	// JavaTypes gives columns other types, by Java's names for them.
	JavaTypes map[string]string

	Mappers              int
	SplitBy              string
	SplitLimit           int64
	SplitStrategy        SplitStrategy
	BoundaryQuery        string
	AutoResetToOneMapper bool
	Consistency          Consistency
	// YARN, if set, runs the mappers as the tasks of a MapReduce job.
	YARN *YARN

	// The target is TargetDir, or a directory named for the table in WarehouseDir or the home directory.
	TargetDir, WarehouseDir string
	TemporaryRootDir        string
	Append, DeleteTargetDir bool
	// Validate compares the number of rows written with the server's own count, before anything is published.
	Validate Validation

	// Hive, if set, puts the rows in a Hive table. No directory of the import's own is left.
	Hive *hive.Config

	// HBase, if set, puts the rows in a column family. A run that fails may leave some of them there.
	HBase *HBase

	// Incremental reads only the rows whose CheckColumn is beyond LastValue, which may be empty.
	Incremental            IncrementalMode
	CheckColumn, LastValue string
	// SettleTimeout bounds the wait for open writers. It defaults to five minutes.
	SettleTimeout time.Duration
	// MergeKey merges the rows into an existing target, in place of those with the same key.
	MergeKey []string
	// Job, if set, carries the last value and the columns from one run to the next.
	Job *Job

	Format Format
	// Compress asks for the format's usual codec, and Codec for one by its short name or Hadoop's class.
	Compress bool
	Codec    string
	// ExactTypes stores dates, times, decimals and unsigned numbers as such, and not in Sqoop's types.
	ExactTypes bool
	// ClassName and PackageName name the record. OutDir, if set, is a local directory for its Java source or Avro schema.
	ClassName, PackageName, OutDir string
	// BinDir, if set, is a local directory for the jar that describes the record to a merge.
	BinDir string

	Text Text
	// Direct writes the text of the database's own dump tool. DirectSplitSize, in bytes, divides PostgreSQL's one file.
	Direct          bool
	DirectSplitSize int64

	// Properties are Hadoop's and Sqoop's, already resolved, such as fs.defaultFS.
	Properties map[string]string
	// HadoopUser is the name used on HDFS. It defaults to the process's user.
	HadoopUser string
	// Environ is the environment, as NAME=VALUE pairs. It names such things as the Kerberos ticket cache and the keys to S3.
	// If it is nil, the process's own is used.
	Environ []string
	// Zone is the local time zone. It defaults to time.Local.
	Zone *time.Location

	// Name, in place of the job's or the table's, tells a DBA what the connections are for.
	Name string
	// MaxRowsPerSecond, if positive, bounds all mappers together.
	MaxRowsPerSecond int64
	// DryRun, if set, receives the plan, and nothing is changed.
	DryRun io.Writer
	// Log, if set, receives Sqoop's log lines, each with its class in the attribute "source".
	Log *slog.Logger
	// Progress, if set, is called from the mappers' goroutines as they work.
	Progress func(Progress)
}

// YARN says how to submit a job. Config.Properties has its queue and its memory.
type YARN struct {
	// Binary is the path of a sqoop of this version, for the nodes' platform.
	Binary string
	// BinDirs are searched for Hadoop's mapred command, before PATH.
	BinDirs []string
	JobName string
	// Files and Archives are put in each task's working directory, as by Hadoop's -files and -archives.
	Files, Archives []string
}

// IncrementalMode says what a check column holds.
type IncrementalMode string

const (
	IncrementalAppend       IncrementalMode = "append"       // a value that grows with each new row
	IncrementalLastModified IncrementalMode = "lastmodified" // the time of the row's last change
)

// Job is a saved job. Its owner must not let two runs of it overlap.
type Job struct {
	Name string
	// Checkpoint is the last one that was saved. Config.LastValue, if set, stands in for its value.
	Checkpoint Checkpoint
	// Save must return nil only once the checkpoint is stored whole and for good.
	Save func(Checkpoint) error
	// KeepLastValue leaves the checkpoint as it is after an incremental run, for a backfill or a trial.
	KeepLastValue bool
	// Saved is set if the Config overrides some of the job's own flags.
	Saved *SavedFlags
	// History may list the runs that moved the last value, oldest first.
	// It tells which run filled a Hive partition that the checkpoint knows nothing of.
	History []PastRun
}

// SavedFlags says what a job does when nothing is overridden.
type SavedFlags struct {
	Table, Where, Query, CheckColumn string
	// OverridesTarget is set if the Config has another directory or table than the job's own.
	OverridesTarget bool
	// NamesPartition is set if an override gave the Hive partition.
	NamesPartition bool
}

// PastRun is a run of a job that imported the rows between two last values.
type PastRun struct {
	Started  time.Time
	Took     time.Duration
	From, To string
	Rows     int64
}

// Checkpoint is what a job keeps between runs. Its owner may set LastValue, and clear Columns to accept any change of them.
type Checkpoint struct {
	LastValue string
	// Columns and Memo are JSON that only this package reads.
	Columns, Memo []byte
}

// Format is the kind of the files.
type Format string

const (
	FormatText     Format = "text" // the default
	FormatAvro     Format = "avro"
	FormatParquet  Format = "parquet"
	FormatSequence Format = "sequence"
)

// Text describes delimited files. Each delimiter is one character.
type Text struct {
	// These default to a comma and a newline. For Hive, if no delimiter is set, fields end in \001.
	FieldsTerminatedBy, LinesTerminatedBy string
	EnclosedBy, EscapedBy                 string
	// EncloseAll encloses every field, and not only those that hold a delimiter.
	EncloseAll bool
	// NullString and NullNonString default to "null".
	NullString, NullNonString *string
	// HiveDelimsReplacement, if set, stands for each \n, \r and \001 in a string.
	HiveDelimsReplacement *string
}

// SplitStrategy says how rows are shared between mappers.
type SplitStrategy string

const (
	SplitEqual    SplitStrategy = "equal"    // equal ranges between the least and the greatest key; the default
	SplitBalanced SplitStrategy = "balanced" // about the same number of rows each
)

// Consistency says whether all mappers must read one moment.
type Consistency string

const (
	ConsistencyAuto     Consistency = "auto"     // where the server can give one, else with a warning; the default
	ConsistencyRequired Consistency = "required" // through one connection if need be
	ConsistencyNone     Consistency = "none"     // don't try
)

// Validation says what a wrong row count leads to. The zero value does not count.
type Validation string

const (
	ValidateOrFail Validation = "fail"
	ValidateOrWarn Validation = "warn"
)

// Progress is the state of one part.
type Progress struct {
	Part, Parts int
	// Rows starts again from 0 when the part does. ExpectedRows is an estimate, or 0.
	Rows, ExpectedRows int64
	Done               bool
}

// Result describes a finished import.
type Result struct {
	// Target is the directory's URI.
	Target      string
	Rows, Bytes int64
	Files       int
	// Mappers has each one's share.
	Mappers []Share
	// An incremental run began at FirstValue, and the next begins at LastValue. Either may be empty.
	FirstValue, LastValue string
	// Recovered, if set, is an earlier run of the job that had committed before it was interrupted.
	Recovered *Recovered
}

// Share is one mapper's work.
type Share struct {
	// Condition selected its rows.
	Condition   string
	Rows, Bytes int64
	Took        time.Duration
}

// Recovered describes a run whose end nobody saw.
type Recovered struct {
	// At is when it began to publish.
	At        time.Time
	Rows      int64
	LastValue string
}

const (
	defaultMappers = 4
	// maxMappers is above any server's usual connection limit.
	maxMappers = 1000
	conditions = "$CONDITIONS"

	defaultSettleTimeout = 5 * time.Minute
)

func hasConditions(query string) bool { return strings.Contains(query, conditions) }

func (c *Config) fillDefaults() {
	if c.Mappers == 0 {
		c.Mappers = defaultMappers
	}
	if c.Format == "" {
		c.Format = FormatText
	}
	if c.SplitStrategy == "" {
		c.SplitStrategy = SplitEqual
	}
	if c.Consistency == "" {
		c.Consistency = ConsistencyAuto
	}
	if c.SettleTimeout == 0 {
		c.SettleTimeout = defaultSettleTimeout
	}
	if t := c.Text; c.Hive != nil && t.FieldsTerminatedBy+t.LinesTerminatedBy+t.EnclosedBy+t.EscapedBy == "" {
		c.Text.FieldsTerminatedBy = "\x01"
	}
	if c.Zone == nil {
		c.Zone = time.Local
	}
}

func (c *Config) validate() error {
	isQuery := c.Query != ""
	for _, rule := range []struct {
		broken  bool
		message string
	}{
		{c.URL == "", "--connect is required; give a JDBC URL such as jdbc:mysql://HOST/DATABASE"},
		{c.Table == "" && !isQuery, "--table or --query is required"},
		{c.Table != "" && isQuery, "--table and --query can't be used together"},
		{isQuery && !hasConditions(c.Query),
			`the query must contain $CONDITIONS in its WHERE clause; between double quotes write \$CONDITIONS, or the shell removes it`},
		{isQuery && c.TargetDir == "" && c.Hive == nil && c.HBase == nil, "--query needs --target-dir"},
		{isQuery && c.Where != "", "--where applies only to --table; put the condition in the query"},
		{isQuery && len(c.Columns) > 0, "--columns applies only to --table; list the columns in the query"},
		{isQuery && c.Mappers > 1 && c.SplitBy == "" && !c.AutoResetToOneMapper,
			"a query needs --split-by to be read in parallel; name one of its columns, or use -m 1"},
		{c.TargetDir != "" && c.WarehouseDir != "", "--target-dir and --warehouse-dir can't be used together"},
		{c.Append && c.DeleteTargetDir, "--append and --delete-target-dir can't be used together"},
		{c.Incremental != "" && c.Incremental != IncrementalAppend && c.Incremental != IncrementalLastModified,
			"--incremental must be append or lastmodified"},
		{c.Incremental != "" && c.CheckColumn == "", "--incremental needs --check-column"},
		{c.Incremental == "" && c.CheckColumn != "", "--check-column needs --incremental append or --incremental lastmodified"},
		{c.Incremental != "" && c.DeleteTargetDir, "--delete-target-dir can not be used with incremental imports"},
		{c.Incremental == IncrementalLastModified && c.Hive != nil && !c.Append && len(c.MergeKey) == 0 && !c.Hive.Overwrite,
			"--incremental lastmodified into Hive needs --merge-key, --append or --hive-overwrite"},
		{c.YARN != nil && c.YARN.Binary == "", "YARN.Binary must name the sqoop binary that the tasks run"},
		{c.MaxRowsPerSecond < 0, "--max-rows-per-second can't be negative"},
		{c.SettleTimeout < 0, "--settle-timeout can't be negative"},
		{c.Mappers < 1 || c.Mappers > maxMappers, fmt.Sprintf("-m must be between 1 and %d", maxMappers)},
		{c.SplitLimit > 0 && c.SplitStrategy == SplitBalanced, "--split-limit applies only to --split-strategy equal"},
		{c.SplitStrategy != SplitEqual && c.SplitStrategy != SplitBalanced, "--split-strategy must be equal or balanced"},
		{c.Consistency != ConsistencyAuto && c.Consistency != ConsistencyRequired && c.Consistency != ConsistencyNone,
			"--consistency must be auto, required or none"},
		{formats[c.Format] == "", "Format must be text, avro, parquet or sequence"},
		{c.ClassName != "" && c.PackageName != "", "--class-name and --package-name can't be used together; put the package in the class's name"},
		{c.Validate != "" && c.Validate != ValidateOrFail && c.Validate != ValidateOrWarn, "Validate must be fail or warn"},
	} {
		if rule.broken {
			return errors.New(rule.message)
		}
	}
	if c.HBase != nil {
		if err := c.HBase.validate(c); err != nil {
			return err
		}
	}
	if c.Hive != nil {
		if err := c.Hive.Validate(c.Table); err != nil {
			return err
		}
	}
	for _, delimiter := range []string{c.Text.FieldsTerminatedBy, c.Text.LinesTerminatedBy, c.Text.EnclosedBy, c.Text.EscapedBy} {
		if utf8.RuneCountInString(delimiter) > 1 {
			return fmt.Errorf("the delimiter %q is more than one character", delimiter)
		}
	}
	return nil
}
