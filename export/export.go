// Package export copies files, or a Hive table, into a database's table, all or nothing.
//
// Readers turn the files into batches of checked rows. Mappers each load batches inside one transaction,
// and commit only once all have succeeded.
package export

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/db/engines"
	"sqoop/internal/env"
	"sqoop/internal/format/text"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/logline"
	"sqoop/internal/storage/locate"
	"sqoop/internal/throttle"
	"sqoop/internal/warning"
)

const jobSource = "mapreduce.ExportJobBase"

// Run performs an export. If it fails, or ctx ends, the table is as it was, or the error says what was written.
func Run(ctx context.Context, config Config) (Result, error) {
	r, err := newRun(config)
	if err != nil {
		return Result{}, err
	}
	defer r.database.Close()
	return r.execute(ctx)
}

// Check finds the mistakes in a Config that show without a server.
func Check(config Config) error {
	_, err := newRun(config)
	return err
}

// run is a checked Config and what follows from it alone.
type run struct {
	Config
	database db.Database
	text     text.Options
	// batchRows bounds a statement's rows, and commitEvery, if positive, a transaction's statements.
	batchRows, commitEvery int64
	throttle               *throttle.Throttle
	log                    logline.Logger
	started                time.Time
	commitTimeout          time.Duration
	// policy is the log's own, for the losses that are still being counted.
	policy warning.Policy
	// stopping lets one goroutine log the loss that ends a strict run.
	stopping sync.Once
}

func newRun(config Config) (*run, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	r := &run{Config: config, log: logline.From(config.Log, "tool.ExportTool"), started: time.Now()}
	r.Mappers = cmp.Or(r.Mappers, defaultMappers)
	r.Zone = cmp.Or(r.Zone, time.Local)
	t := r.Text
	null := "null"
	r.text = text.Options{
		Field:         cmp.Or(t.FieldsTerminatedBy, ","),
		Line:          cmp.Or(t.LinesTerminatedBy, "\n"),
		Quote:         t.EnclosedBy,
		Escape:        t.EscapedBy,
		NullString:    *cmp.Or(t.NullString, &null),
		NullNonString: *cmp.Or(t.NullNonString, &null),
	}
	login := db.Login{URL: r.URL, URLParams: r.URLParams, User: r.Username, Password: r.Password, ConnectorArgs: r.ConnectorArgs}
	_, err := login.ParseURL()
	if err := cmp.Or(err, r.text.Validate(), r.readProperties(), r.log.Enforce(hadoopconf.Conf(r.Properties))); err != nil {
		return nil, err
	}
	r.database, err = engines.Open(db.Options{
		Login:      login,
		Env:        env.OrProcess(r.Environ),
		Label:      "export: " + cmp.Or(r.Name, r.Table, r.Procedure),
		Writes:     true,
		ExactTypes: r.ExactTypes,
		Zone:       r.Zone,
		Log:        r.log.As("manager.SqlManager"),
		Properties: r.Properties,
	})
	if zoner, ok := r.database.(db.TimeZoneOverride); ok {
		r.Zone = zoner.Zone()
	}
	return r, err
}

func (r *run) readProperties() (err error) {
	const perTransaction, sqoopsRowsPerStatement = "sqoop.export.statements.per.transaction", 100
	conf := hadoopconf.Conf(r.Properties)
	if r.policy, err = warning.ReadPolicy(conf); err != nil {
		return err
	}
	seconds, err := conf.Size(commitTimeoutProperty, int64(defaultCommitTimeout.Seconds()))
	if err != nil {
		return err
	}
	if seconds == 0 || seconds > math.MaxInt32 { // no bound
		seconds = math.MaxInt32
	}
	r.commitTimeout = time.Duration(seconds) * time.Second
	if conf.String(perTransaction, "") != "-1" { // Sqoop's way of asking for none
		if r.commitEvery, err = conf.Size(perTransaction, 0); err != nil {
			return err
		}
	}
	r.batchRows, err = conf.Size("sqoop.export.records.per.statement", 0)
	if r.batchRows == 0 && r.commitEvery > 0 {
		r.batchRows = sqoopsRowsPerStatement
	}
	r.throttle = throttle.New(r.MaxRowsPerSecond)
	if r.throttle != nil && r.batchRows == 0 {
		r.batchRows = r.throttle.Step()
	}
	if err == nil {
		r.Zone, err = conf.MapperZone(r.Zone)
	}
	return err
}

func (r *run) execute(ctx context.Context) (Result, error) {
	locator := locate.New(ctx, hadoopconf.Client{Conf: r.Properties, User: r.HadoopUser, Env: env.OrProcess(r.Environ)})
	defer locator.Close()
	inputs, closeInputs, err := r.findInputs(ctx, locator)
	if err != nil {
		return Result{}, err
	}
	defer closeInputs()
	conn, err := r.database.Connect(ctx)
	if err != nil {
		return Result{}, err
	}
	p, err := r.plan(ctx, conn, inputs)
	conn.Close()
	if err != nil {
		return Result{}, err
	}
	if r.DryRun != nil {
		return Result{}, r.printPlan(ctx, p)
	}
	if err := r.log.CheckStrict(); err != nil {
		return Result{}, err
	}
	r.log.As(jobSource).Infof("Beginning export of %s", cmp.Or(r.Table, r.Procedure))
	if p.destination != nil {
		err = r.emptyStaging(ctx, p)
	}
	if err != nil {
		return Result{}, err
	}
	done, err := r.load(ctx, p)
	if err == nil && p.destination != nil {
		err = r.migrate(ctx, p, done.rows-done.Discarded)
	}
	if err != nil {
		return Result{}, err
	}
	r.report(done)
	result := Result{Rows: done.rows, Unmatched: done.Unmatched, Bytes: p.bytes, Files: len(inputs)}
	for _, m := range done.mappers {
		result.MapperRows = append(result.MapperRows, m.rows)
	}
	return result, nil
}

// report logs the lines that scripts read.
func (r *run) report(a *attempt) {
	if r.Validate {
		r.log.As("validation.RowCountValidator").Infof("Data successfully validated")
	}
	r.log.As("mapreduce.Job").Block("Counters: 4",
		"\tFile System Counters", fmt.Sprintf("\t\tHDFS: Number of bytes read=%d", a.plan.bytes),
		"\tJob Counters", fmt.Sprintf("\t\tLaunched map tasks=%d", len(a.mappers)),
		"\tMap-Reduce Framework", fmt.Sprintf("\t\tMap input records=%d", a.rows), fmt.Sprintf("\t\tMap output records=%d", a.rows))
	r.log.As(jobSource).Transferred(a.plan.bytes, time.Since(r.started))
	r.log.As(jobSource).Infof("Exported %d records.", a.rows)
}
