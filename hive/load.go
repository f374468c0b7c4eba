package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"sqoop/internal/env"
	"sqoop/internal/format"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/hadoop/hms"
	"sqoop/internal/logline"
	"sqoop/internal/warning"
)

// Request is what Open needs: the Config, and what the import knows before it has seen its source.
type Request struct {
	Config
	SourceTable string
	// Kind is the format of the files. Open changes it in the Load if the table decides the format.
	Kind format.Kind
	// Merges is set for a merge by key. IsJournaled is set for a job that must add each row exactly once.
	Merges, IsJournaled bool
	Properties          hadoopconf.Conf
	User                string
	Env                 env.Env
	Log                 logline.Logger
}

// Load is one import's dealings with Hive: Open finds the table, Plan lays out the files, and Publish puts them in the table.
// One goroutine owns it.
//
// Open settles two questions, on which the later steps depend: whether the table is to be created (isNew), and whether
// HiveServer2 copies the rows into it (usesInsert) or our files are moved into its directories.
type Load struct {
	Request
	name hms.Name
	// catalog reads and changes the definitions of tables, through the metastore or through HiveServer2.
	catalog hms.Catalog
	// server is the connection to HiveServer2, or nil. If it is set, it is the catalog too.
	server    *hms.Server
	connected time.Time

	// Open sets these.

	// existing is the table as it was found, or nil.
	existing *hms.Table
	// table is the table to be loaded: either existing, or the definition of a new table, which Plan completes.
	table *hms.Table
	// insertReason says why the table is loaded by an INSERT, in words that complete "the table …".
	// It is empty if the table can take our files as they are.
	insertReason string
	// dir is the table's directory, or where a new table's is expected.
	dir string

	// Plan sets these.

	// staticValues are the values that the command gives to the first partition keys, in the keys' order.
	staticValues []string
	layout       *Layout
	// readerTable is the table that reads our files: the target, or the temporary table from which the INSERT selects.
	readerTable *hms.Table
	// selectList is the SQL between SELECT and FROM in the INSERT.
	selectList string

	// committedDirs lists the directories that Publish has had the commit put files in, or empty.
	committedDirs []string
}

// isNew reports whether the load creates its table, because there is none or because the existing table is to be replaced.
func (l *Load) isNew() bool { return l.table != l.existing }

// usesInsert reports whether the plan is for HiveServer2 to copy the rows into the table with an INSERT.
func (l *Load) usesInsert() bool { return l.insertReason != "" }

// Open connects to Hive and looks up the table, which settles the format of the files. It changes nothing in Hive.
func Open(ctx context.Context, request Request) (_ *Load, err error) {
	l := &Load{Request: request}
	if l.name, err = request.name(request.SourceTable); err != nil {
		return nil, err
	}
	if err := l.connect(ctx); err != nil {
		return nil, err
	}
	if err := l.lookUp(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// ErrNotExactlyOnce marks a kind of table that a job can't load with its guarantee.
var ErrNotExactlyOnce = errors.New("can't be loaded exactly once")

const whatToSet = "set hive.metastore.uris in the hive-site.xml of $HIVE_CONF_DIR or with -D, or give --hs2-url"

// connect opens the connection to HiveServer2 or, failing that, to the metastore. HiveServer2 comes first, since a site may
// rely on its authorization.
func (l *Load) connect(ctx context.Context) error {
	l.connected = time.Now()
	l.server = nil
	var serverErr error
	if l.ServerURL != "" {
		serverErr = l.connectToServer(ctx)
		if !errors.Is(serverErr, hms.ErrUnreachable) {
			return serverErr
		}
	}
	if err := hms.CheckClient(l.Properties); err != nil {
		return errors.Join(serverErr, err)
	}
	if len(hms.MetastoreURIs(l.Properties)) == 0 {
		if serverErr != nil {
			return fmt.Errorf("%w; check --hs2-url, or set hive.metastore.uris", serverErr)
		}
		return errors.New("it is not known where Hive is; " + whatToSet)
	}
	metastore, err := hms.OpenMetastore(ctx, hadoopconf.Client{Conf: l.Properties, User: l.User, Env: l.Env})
	switch {
	case errors.Is(err, hms.ErrUnreachable):
		return fmt.Errorf("%w; %s", errors.Join(serverErr, err), whatToSet)
	case err != nil:
		return err
	case serverErr != nil:
		l.Log.Warnf(warning.HiveFallback, "Using the metastore, since we %v.", serverErr)
	}
	metastore.SetLog(l.Log)
	l.catalog = metastore
	return nil
}

func (l *Load) connectToServer(ctx context.Context) error {
	u, _ := hms.ParseServerURL(l.ServerURL) // validated
	server, err := hms.OpenServer(ctx, u, hms.Account{
		User:        l.ServerUser,
		Password:    l.ServerPassword,
		Keytab:      l.ServerKeytab,
		DefaultUser: l.User,
		Properties:  l.Properties,
		Env:         l.Env,
		Log:         l.Log,
	})
	if err != nil {
		return err
	}
	l.catalog = server
	l.server = server
	return nil
}

// refresh replaces a connection that has idled through a long import, and that a firewall may have dropped.
func (l *Load) refresh(ctx context.Context) error {
	if time.Since(l.connected) < time.Minute {
		return nil
	}
	l.Close()
	return l.connect(ctx)
}

// Close ends the connection.
func (l *Load) Close() {
	if l.catalog != nil {
		l.catalog.Close()
		l.catalog = nil
	}
}

// lookUp finds the table or begins a new table's definition, and decides whether an INSERT must load it.
func (l *Load) lookUp(ctx context.Context) (err error) {
	if l.existing, err = l.catalog.Table(ctx, l.name); err != nil {
		return err
	}
	switch {
	case l.existing != nil && l.existing.IsView:
		return fmt.Errorf("%s is a view; name a table", l.name)
	case l.existing != nil && l.Missing != Recreate:
		if err := checkNotForeign(l.existing); err != nil {
			return err
		}
		l.table = l.existing
		l.dir = l.existing.Location
	default:
		parent, err := l.catalog.DatabaseLocation(ctx, l.name.Database)
		if err != nil {
			return err
		}
		if l.Missing == MustExist {
			return fmt.Errorf("the Hive table %s does not exist; check its name, or add --create-hcatalog-table", l.name)
		}
		if l.table, err = l.newTable(); err != nil {
			return err
		}
		l.dir = cmp.Or(l.table.Location, strings.TrimSuffix(parent, "/")+"/"+l.name.Table)
	}
	l.insertReason = reasonToInsert(l.table)
	// HiveServer2 adds partitions slowly one by one, and that for NULL keys not at all.
	isSpread := l.ByName && max(len(l.table.PartitionKeys), len(l.PartitionKeys)) > len(l.PartitionValues)
	if !l.usesInsert() && isSpread && l.server != nil && !l.IsJournaled && !l.Merges {
		l.insertReason = "gets its partitions from the rows"
	}
	return l.checkKind()
}

// reasonToInsert says why only an INSERT can load a table, in words that complete "the table …". It returns "" for a table
// that can take our files.
func reasonToInsert(t *hms.Table) string {
	setting := func(name string) string { return cmp.Or(t.Parameters[name], t.SerDeParameters[name]) }
	switch {
	case t.Stanza != "":
		return "has a storage stanza that only Hive can follow"
	case strings.EqualFold(setting("transactional"), "true"):
		return "is transactional"
	case t.IsArranged:
		return "is bucketed, or skewed into directories"
	case setting("storage_handler") != "":
		return "has a storage handler"
	case kindOf(t.Format) == "" && strings.HasSuffix(t.SerDe, ".OrcSerde"):
		return "is stored as ORC"
	case kindOf(t.Format) == "":
		return "is read by " + t.ShortName() + " and " + t.Input
	case setting("avro.schema.url") != "", setting("avro.schema.literal") != "":
		return "has an Avro schema of its own"
	}
	return ""
}

// checkKind settles the format of the files, and refuses a table that this kind of import can't load.
func (l *Load) checkKind() error {
	const remedy = "a text, Avro or Parquet table that is neither transactional nor bucketed"
	kind := kindOf(l.table.Format)
	switch {
	case l.usesInsert() && l.Merges:
		return fmt.Errorf("the Hive table %s %s, so it %w by --merge-key, which rewrites files; merge into %s",
			l.name, l.insertReason, ErrNotExactlyOnce, remedy)
	case l.usesInsert() && l.IsJournaled && !l.Overwrite:
		return fmt.Errorf("the Hive table %s %s, so it %w: after a crash, nobody could tell whether its INSERT had committed; "+
			"load %s, or give each run a partition of its own and add --hive-overwrite, "+
			"which deletes all earlier rows of the table or the partition that it names", l.name, l.insertReason, ErrNotExactlyOnce, remedy)
	case l.usesInsert() && l.server == nil:
		return fmt.Errorf("the Hive table %s %s, so it can't take our files as they are; "+
			"give a working --hs2-url, and HiveServer2 will load it", l.name, l.insertReason)
	case l.usesInsert():
		l.Kind = format.Text
	case l.ByName:
		l.Kind = kind
	case kind != l.Kind:
		return fmt.Errorf("the Hive table %s is stored as %s, and the import would write %s; use %s",
			l.name, kind, l.Kind, kind.Traits().Flag)
	}
	return nil
}

// Dir returns the directory beside which the files are staged. It is empty for an INSERT, since HiveServer2 reads the files
// from anywhere.
func (l *Load) Dir() string {
	if l.usesInsert() {
		return ""
	}
	return l.dir
}

// IsPartitioned reports whether the planned table has partition keys.
func (l *Load) IsPartitioned() bool { return len(l.table.PartitionKeys) > 0 }

// Name returns the table's name, with its database.
func (l *Load) Name() string { return l.name.String() }

// Describe says what a load does to the table.
func (l *Load) Describe() string {
	subject := "the Hive table " + l.Name()
	effect := "gets more rows"
	if len(l.staticValues) > 0 {
		subject += l.table.PartitionClause(l.staticValues)
	}
	switch {
	case l.isNew() && l.existing != nil:
		effect = "is dropped and created"
	case l.isNew():
		effect = "is created"
	case l.Merges:
		effect = "is merged into"
	case l.Overwrite:
		effect = "is overwritten"
	}
	if l.usesInsert() {
		return fmt.Sprintf("%s, which %s through HiveServer2, since it %s", subject, effect, l.insertReason)
	}
	return fmt.Sprintf("%s in %s, which %s", subject, l.dir, effect)
}
