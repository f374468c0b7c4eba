package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"sqoop/hive"
	"sqoop/internal/db"
	"sqoop/internal/env"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/logline"
	"sqoop/internal/record"
	"sqoop/internal/storage/locate"
	"sqoop/internal/suggest"
	"sqoop/internal/warning"
)

// smallTableBytes is the size below which more connections cost a table more time than they save.
const smallTableBytes = 16 << 20

// TableResult is what became of one table. Unless Err is nil, its target is as it was.
type TableResult struct {
	Result
	Table      string
	IsExcluded bool
	Took       time.Duration
	Err        error
}

// RunAll imports each table of the database that is not excluded, as Run would. The Config names none.
// One table's failure does not stop the others, and is not RunAll's error.
func RunAll(ctx context.Context, config Config, excluded []string) ([]TableResult, error) {
	a, err := newAllTables(config)
	if err != nil {
		return nil, err
	}
	defer a.source.Close()
	conn, err := a.source.Connect(ctx)
	if err != nil {
		return nil, err
	}
	a.shared = &readers{source: a.source, spare: conn, log: a.log, required: a.Consistency == ConsistencyRequired}
	defer a.shared.close()
	listed, err := conn.Tables(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot list the tables: %w", err)
	}
	results, small, large := a.sort(listed, excluded)
	if a.HBase != nil && len(large) > 1 {
		a.log.Warnf(warning.SharedRowKey, "All tables go into the one HBase table %s, where rows with the same key overwrite each other.", a.HBase.Table)
	}
	if err := a.log.CheckStrict(); err != nil {
		return nil, err
	}
	if err := a.share(ctx, slices.Concat(small, large), len(small)); err != nil {
		return nil, err
	}
	if a.YARN != nil && len(small) > 0 {
		a.log.Infof("%d small tables are read on this machine, in less time than one YARN job takes to start.", len(small))
	}
	a.importSmall(ctx, small)
	a.importLarge(ctx, large)
	return results, nil
}

// CheckAll is Check for RunAll.
func CheckAll(config Config) error {
	_, err := newAllTables(config)
	return err
}

// allTables holds the run of which each table's is a copy.
type allTables struct {
	*run
	shared *readers
}

func newAllTables(config Config) (*allTables, error) {
	if config.Table+config.Query+config.Where+config.TargetDir+config.SplitBy+config.ClassName+string(config.Incremental) != "" || config.Job != nil {
		return nil, errors.New("an import of all tables takes no setting that is meant for one")
	}
	if config.Hive != nil && config.Hive.Table != "" && (config.Hive.Overwrite || config.Hive.Missing == hive.Recreate) {
		return nil, errors.New("each table would replace the last in the one Hive table; leave its name out, and use --hive-database")
	}
	config.Table = "all"
	config.Name = cmp.Or(config.Name, "all tables")
	r, err := newRun(config, "import-all-tables")
	return &allTables{run: r}, err
}

func (a *allTables) sort(listed []db.Listed, excluded []string) (results []TableResult, small, large []*TableResult) {
	results = make([]TableResult, len(listed))
	names := make([]record.Column, len(listed))
	for i, table := range listed {
		results[i].Table = table.Name
		names[i].Name = table.Name
	}
	for _, name := range excluded {
		if i := record.Find(names, name); i >= 0 {
			results[i].IsExcluded = true
		} else {
			a.log.Warnf(warning.UnknownTable, "--exclude-tables names %s, which is not a table%s.", name, suggest.Hint(name, record.Names(names)))
		}
	}
	a.handlePartitions(listed, results)
	owners := map[string]string{}
	isOneTarget := a.Hive != nil && a.Hive.Table != "" || a.HBase != nil
	for i, table := range listed {
		result := &results[i]
		target := asFileName(table.Name)
		if a.Hive != nil {
			target = a.Hive.TableFor(table.Name)
		}
		switch other, isTaken := owners[target]; {
		case result.IsExcluded:
			continue
		case isTaken && !isOneTarget:
			result.Err = fmt.Errorf("its target has the same name as %s's; import it alone, with --target-dir or --hive-table", other)
			continue
		case table.Bytes >= 0 && table.Bytes < smallTableBytes && !isOneTarget && a.DryRun == nil:
			small = append(small, result)
		default:
			large = append(large, result)
		}
		owners[target] = table.Name
	}
	return results, small, large
}

// share opens one snapshot for all tables, where the server has such a thing.
func (a *allTables) share(ctx context.Context, tables []*TableResult, small int) error {
	if a.Consistency == ConsistencyNone || a.DryRun != nil || len(tables) == 0 {
		return nil
	}
	request := db.SnapshotRequest{Readers: max(min(a.Mappers, small), 1)}
	for _, table := range tables {
		request.Listed = append(request.Listed, table.Table)
	}
	snapshot, err := a.shared.spare.OpenSnapshot(ctx, request)
	if refusal, refused := errors.AsType[*db.NoSnapshotError](err); refused {
		a.log.Infof("Each table is read at a moment of its own, because %v.", refusal)
		return nil
	}
	if err == nil {
		a.shared.snapshot = snapshot
		a.shared.holder = a.shared.spare
		a.shared.spare = nil
	}
	return err
}

// importSmall gives each connection one table after another.
func (a *allTables) importSmall(ctx context.Context, tables []*TableResult) {
	waiting := make(chan *TableResult, len(tables))
	for _, table := range tables {
		waiting <- table
	}
	close(waiting)
	var workers sync.WaitGroup
	for range min(a.Mappers, len(tables)) {
		workers.Go(func() {
			locator := locate.New(ctx, hadoopconf.Client{Conf: a.Properties, User: a.HadoopUser, Env: env.OrProcess(a.Environ)})
			reader := &reader{readers: a.shared}
			defer locator.Close()
			defer reader.close()
			for table := range waiting {
				r := *a.run
				var release func()
				r.Log, release = logline.Hold(a.Log)
				r.log = a.log.Branch(r.Log)
				r.Progress = nil
				r.YARN = nil
				r.importOneOfAll(ctx, table, locator, &readers{outer: a.shared, lender: reader})
				release()
			}
		})
	}
	workers.Wait()
}

// importLarge gives each table all connections.
func (a *allTables) importLarge(ctx context.Context, tables []*TableResult) {
	locator := locate.New(ctx, hadoopconf.Client{Conf: a.Properties, User: a.HadoopUser, Env: env.OrProcess(a.Environ)})
	defer locator.Close()
	for _, table := range tables {
		r := *a.run
		r.log = a.log.Branch(a.Log)
		r.importOneOfAll(ctx, table, locator, &readers{outer: a.shared})
	}
}

func (r *run) importOneOfAll(ctx context.Context, table *TableResult, locator *locate.Locator, readers *readers) {
	if table.Err = context.Cause(ctx); table.Err != nil {
		return
	}
	r.Table = table.Table
	r.started = time.Now()
	if r.Hive != nil && r.Hive.Location != "" && r.Hive.Table == "" {
		r.Hive = new(*r.Hive)
		r.Hive.Location = strings.TrimSuffix(r.Hive.Location, "/") + "/" + asFileName(r.Table)
	}
	if table.Err = r.nameFormat(); table.Err == nil {
		table.Result, table.Err = r.execute(ctx, locator, readers)
	}
	table.Took = time.Since(r.started)
	if table.Err != nil {
		r.log.Warnf(warning.TableFailed, "The import of %s failed: %v", r.Table, table.Err)
	}
}
