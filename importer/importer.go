// Package importer copies a table or a query from a database into a directory of part files.
//
// A run describes its source, opens a snapshot, plans one condition for each part, lets the mappers write
// the parts into a staging directory, and publishes them all at once.
package importer

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/env"
	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/hadoop/yarn"
	"sqoop/internal/logline"
	"sqoop/internal/storage/locate"
	"sqoop/internal/throttle"
	"sqoop/internal/warning"
)

// Run performs an import. If it fails, or ctx ends, the target is left as it was, unless it is HBase.
func Run(ctx context.Context, config Config) (Result, error) {
	r, err := newRun(config, "import")
	if err != nil {
		return Result{}, err
	}
	defer r.source.Close()
	locator := locate.New(ctx, hadoopconf.Client{Conf: r.Properties, User: r.HadoopUser, Env: env.OrProcess(r.Environ)})
	defer locator.Close()
	return r.execute(ctx, locator, &readers{})
}

// Check finds the mistakes in a Config that is to be saved as a job. It contacts no database, and changes nothing.
func Check(ctx context.Context, config Config) error {
	config.Job = &Job{}
	r, err := newRun(config, "import")
	if err == nil && r.Hive != nil && (r.Incremental != "" || r.merges) {
		err = r.checkTable(ctx)
	}
	// A partition's value may be a placeholder that each run overrides.
	if err == nil && r.Incremental != "" && r.overwrites() && len(r.Hive.PartitionKeys) == 0 {
		r.log.Warnf(warning.OverwritingJob, fixedPlace, r.Hive.TableFor(r.Table))
	}
	return err
}

// run is a checked Config and what follows from it alone.
type run struct {
	Config
	settings settings
	login    login
	source   db.Database
	// format lacks its fields until the columns are known.
	format format.Spec
	rules  field.Rules
	// direct is nil unless the dump tool's text is wanted.
	direct *db.DirectForm
	// merges is set if the rows are merged into the target.
	merges bool
	sink   sink
	// cluster is nil where the mappers are goroutines.
	cluster  *yarn.Cluster
	throttle *throttle.Throttle
	log      logline.Logger
	started  time.Time
}

func newRun(config Config, tool string) (*run, error) {
	config.fillDefaults()
	if err := config.validate(); err != nil {
		return nil, err
	}
	r := &run{
		Config:   config,
		log:      logline.From(config.Log, "tool.ImportTool"),
		throttle: throttle.New(config.MaxRowsPerSecond),
		started:  time.Now(),
	}
	err := r.log.Enforce(hadoopconf.Conf(r.Properties))
	if err != nil {
		return nil, err
	}
	if r.settings, err = readSettings(r.Properties, r.Zone); err != nil {
		return nil, err
	}
	// As in Sqoop, a query's text is the same with --direct as without.
	isDirect := r.Direct && r.Table != "" && r.Format == FormatText && r.Hive == nil && r.HBase == nil
	name := cmp.Or(r.Name, r.Table, "a query")
	if r.Job != nil {
		name = cmp.Or(r.Name, r.Job.Name)
	}
	r.login = login{r.URL, r.URLParams, r.Username, r.Password, r.ConnectorArgs, tool + ": " + name, isDirect, r.ExactTypes,
		r.Consistency == ConsistencyRequired, hadoopconf.Conf(r.Properties).Only(driverKey)}
	if r.source, err = r.login.open(r.settings.zone, r.log); err != nil {
		return nil, err
	}
	if zoner, ok := r.source.(db.TimeZoneOverride); ok {
		r.settings.zone = zoner.Zone()
	}
	if isDirect {
		r.direct = r.source.Direct()
	}
	r.chooseMode()
	return r, r.chooseFormat()
}

// chooseMode ranks the flags as Sqoop does.
func (r *run) chooseMode() {
	if r.HBase != nil {
		r.MergeKey = nil // The row key does its work.
	}
	r.Append = r.Append || r.Incremental == IncrementalAppend
	r.merges = len(r.MergeKey) > 0 && !r.Append && !r.DeleteTargetDir
	if len(r.MergeKey) > 0 && !r.merges {
		r.log.Warnf(warning.NotMerged, "--merge-key has no effect beside --append, --incremental append or --delete-target-dir, as in Sqoop. "+
			"To merge, use --incremental lastmodified without those.")
	}
	if r.LastValue != "" && r.Incremental == "" {
		r.log.Warnf(warning.NoEffect, "--last-value has no effect without --incremental, as in Sqoop. Every row is imported.")
	}
}

func (r *run) execute(ctx context.Context, locator *locate.Locator, readers *readers) (result Result, err error) {
	defer func() { err = explainInterruption(ctx, err) }()
	if r.sink, err = r.openSink(ctx, locator); err != nil {
		return result, err
	}
	defer r.sink.close()
	if r.YARN != nil {
		if r.cluster, err = r.openCluster(ctx); err != nil {
			return result, err
		}
		defer r.cluster.Close()
	}
	journal, err := r.openJournal(ctx, locator)
	if err != nil {
		return result, err
	}
	result = Result{Target: r.sink.uri()}
	if p := journal.recovered; p != nil {
		result.Recovered = &Recovered{At: p.At, Rows: p.Rows, LastValue: p.Reached.Shown}
	}
	if journal.isRetry() {
		return result, nil
	}
	conn, err := readers.open(ctx, r)
	if err != nil {
		return result, err
	}
	defer readers.close()
	selection, err := r.describe(ctx, conn)
	if err == nil {
		err = r.warnOfHiddenRows(ctx, conn, selection)
	}
	if err == nil {
		err = journal.checkColumns(selection)
	}
	if err == nil {
		err = r.sink.shape(ctx, selection)
	}
	if err == nil {
		err = journal.chooseSpan(ctx)
	}
	if err != nil {
		return result, err
	}
	r.warnOfPartialMergeKey(selection)
	if r.DryRun != nil {
		return result, r.rehearse(ctx, selection, readers, journal, result)
	}
	delivery, err := r.sink.begin(ctx, journal)
	if err != nil {
		return result, err
	}
	defer delivery.end()
	r.writeCompanions(selection.output.format)

	selection, err = r.narrow(ctx, conn, selection, journal, &result)
	if selection == nil {
		return result, err
	}
	if err := r.transfer(ctx, selection, readers, delivery, journal, &result); err != nil {
		return result, delivery.explain(ctx, err)
	}
	r.reportIncrement(result.LastValue, journal.span.keepsCheckpoint)
	return result, nil
}

// narrow selects an incremental run's rows, and returns nil if there is nothing to do.
func (r *run) narrow(ctx context.Context, conn db.Conn, s *selection, journal *journal, result *Result) (*selection, error) {
	if r.Incremental == "" {
		return s, nil
	}
	increment, err := journal.findRows(ctx, conn, s)
	if err != nil {
		return nil, err
	}
	journal.next.Reached = increment.next
	result.FirstValue = journal.span.from.Shown
	result.LastValue = increment.next.Shown
	if journal.span.keepsCheckpoint && r.DryRun == nil {
		result.LastValue = journal.checkpoint.LastValue
	}
	if increment.rows == nil {
		r.log.Infof("No new rows detected since last import.")
		return nil, cmp.Or(r.log.CheckStrict(), journal.rememberSource())
	}
	return increment.rows, nil
}

// transfer stages the selected rows and publishes them.
func (r *run) transfer(ctx context.Context, s *selection, readers *readers, d delivery, journal *journal, result *Result) error {
	r.log.As(jobSource).Infof("Beginning import of %s", cmp.Or(r.Table, "a query"))
	plan, err := r.plan(ctx, s, readers)
	if err != nil {
		return err
	}
	if err := r.log.CheckStrict(); err != nil {
		return err
	}
	if err := r.checkCells(ctx, plan, readers.spare); err != nil {
		return err
	}
	parts, counters, err := r.writeParts(ctx, plan, readers, d)
	if err != nil {
		return err
	}
	readers.close()
	total := sum(parts)
	if err := r.checkCount(plan, total.rows); err != nil {
		return err
	}
	r.log.Warn(total.losses.Warnings()...)
	journal.noteRows(total.rows)
	if err := r.log.CheckStrict(); err != nil {
		return err
	}
	files, err := d.finish(ctx, s, total)
	if err != nil {
		return err
	}
	result.Rows = total.rows
	result.Bytes = total.bytes()
	result.Files = files
	for i, part := range parts {
		result.Mappers = append(result.Mappers, Share{
			Condition: plan.predicates[i],
			Rows:      part.rows,
			Bytes:     part.bytes(),
			Took:      part.took,
		})
	}
	r.report(plan, parts, total, counters)
	return nil
}

func (r *run) targetPath() string {
	return cmp.Or(r.TargetDir, strings.TrimSuffix(cmp.Or(r.WarehouseDir, "."), "/")+"/"+asFileName(r.Table))
}

// asFileName keeps a table's name one element of a path, whatever it holds.
func asFileName(table string) string {
	name := strings.NewReplacer("/", "%2F", ":", "%3A").Replace(table)
	if strings.Trim(name, ".") == "" {
		name = strings.ReplaceAll(name, ".", "%2E")
	}
	return name
}

func (r *run) checkCount(p *plan, written int64) error {
	if r.Validate == "" {
		return nil
	}
	log := r.log.As("validation.RowCountValidator")
	if written == p.countedRows {
		log.Infof("Data successfully validated")
		return nil
	}
	err := fmt.Errorf("validation failed: Row Count at Source: %d, Row Count at Target: %d; on a table that changes, use --consistency required",
		p.countedRows, written)
	if r.Validate == ValidateOrWarn {
		log.Warnf(warning.RowCount, "%v", err)
		return nil
	}
	return err
}
