package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sqoop/internal/commit"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/hadoop/hbase"
	"sqoop/internal/logline"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// HBase describes an import into a column family. Config.Properties has the cluster's hbase-site.xml.
type HBase struct {
	Table, Family string
	// RowKey names the columns whose values, joined by _, name a row. It defaults to SplitBy, and then to the primary key's first.
	RowKey []string
	// Create makes the table or the family if it is missing.
	Create bool
	// DeleteNulls deletes the cell of a NULL, which otherwise keeps any earlier value.
	DeleteNulls bool
}

func (h *HBase) validate(c *Config) error {
	const transformerKey = "sqoop.hbase.insert.put.transformer.class"
	switch transformer := hadoopconf.Conf(c.Properties).String(transformerKey, ""); {
	case h.Table == "" || h.Family == "":
		return errors.New("Both --hbase-table and --column-family must be set together") //nolint:staticcheck // Sqoop's words
	case c.Hive != nil:
		return errors.New("an import goes into HBase or into Hive; run one for each")
	case c.Format != FormatText:
		return fmt.Errorf("an import into HBase writes no %s files; leave the format's flag out", formats[c.Format])
	case transformer != "" && transformer != "org.apache.sqoop.hbase.ToStringPutTransformer":
		return fmt.Errorf("%s is not supported, since no Java class is run; shape the cells in a --query", transformerKey)
	}
	return h.target().Validate()
}

func (h *HBase) target() hbase.Target { return hbase.Target{Table: h.Table, Family: h.Family} }

// family is the sink of an import into HBase. Nothing is staged: a put that is repeated changes nothing.
type family struct {
	*run
	client              *hbase.Client
	hasTable, hasFamily bool
	layout              cellLayout
	journal             *journal
	hasBegunWriting     bool
}

const hbaseSource = "mapreduce.HBaseImportJob"

func (r *run) openFamily(ctx context.Context, user string) (_ sink, err error) {
	f := &family{run: r, layout: cellLayout{Target: r.HBase.target(), DeletesNulls: r.HBase.DeleteNulls, User: user}}
	if f.layout.AddsKey, err = hadoopconf.Conf(r.Properties).Bool("sqoop.hbase.add.row.key", false); err != nil {
		return nil, err
	}
	f.layout.Properties = hadoopconf.Conf(r.Properties).Only(hbase.Properties)
	if f.client, err = hbase.New(hadoopconf.Client{Conf: r.Properties, User: user}, r.log.As(hbaseSource)); err != nil {
		return nil, err
	}
	if f.client.IsSecured() && r.YARN != nil {
		return nil, errors.New("the tasks of --engine yarn can't log in to an HBase that needs Kerberos; use --engine local")
	}
	f.hasTable, f.hasFamily, err = f.client.Inspect(ctx, f.layout.Target)
	return f, err
}

func (f *family) uri() string  { return "hbase:" + f.HBase.Table }
func (f *family) path() string { return f.uri() }
func (f *family) close()       {}

func (f *family) describe() string {
	effect := map[bool]string{true: "gets the rows", false: "is created"}[f.hasFamily]
	return fmt.Sprintf("the column family %s of the HBase table %s, which %s", f.HBase.Family, f.HBase.Table, effect)
}

func (f *family) check() error {
	switch {
	case f.hasFamily, f.HBase.Create:
		return nil
	case f.hasTable:
		return fmt.Errorf("the HBase table %s has no column family %s; create it, or add --hbase-create-table", f.HBase.Table, f.HBase.Family)
	default:
		return fmt.Errorf("the HBase table %s does not exist; create it, or add --hbase-create-table", f.HBase.Table)
	}
}

// shape chooses the row key as Sqoop does.
func (f *family) shape(_ context.Context, s *selection) error {
	var primaryKey []string
	if s.table != nil {
		primaryKey = s.table.PrimaryKey
	}
	names := f.HBase.RowKey
	origin := "the default for --hbase-row-key"
	switch {
	case len(names) > 0:
		origin = "--hbase-row-key"
	case f.SplitBy != "":
		names = []string{unqualified(f.SplitBy)}
	case len(primaryKey) > 0:
		names = primaryKey[:1]
	default:
		return errors.New("Could not determine the row-key column; name it with --hbase-row-key") //nolint:staticcheck // Sqoop's words
	}
	for i, column := range s.columns {
		if record.Find(s.columns, column.Name) != i {
			return fmt.Errorf("two columns are called %s, and would share a cell; give one another name", column.Name)
		}
	}
	for _, name := range names {
		i := record.Find(s.columns, name)
		if i < 0 {
			return errNoColumn(origin, name, s.columns)
		}
		f.layout.Key = append(f.layout.Key, i)
	}
	if slices.ContainsFunc(primaryKey, func(name string) bool { return !slices.Contains(f.layout.Key, record.Find(s.columns, name)) }) {
		f.log.Warnf(warning.SharedRowKey, "The row key (%s) is not the primary key (%s), so rows that share it overwrite each other in HBase. --hbase-row-key takes several columns.",
			strings.Join(names, ","), strings.Join(primaryKey, ","))
	}
	s.output.cells = &f.layout
	return nil
}

func (f *family) begin(ctx context.Context, j *journal) (delivery, error) {
	if err := cmp.Or(f.check(), f.log.CheckStrict()); err != nil || f.hasFamily {
		f.journal = j
		return f, err
	}
	f.journal = j
	if f.hasTable {
		f.log.As(hbaseSource).Infof("Creating missing column family %s", f.HBase.Family)
	} else {
		f.log.As(hbaseSource).Infof("Creating missing HBase table %s", f.HBase.Table)
	}
	if err := f.client.Create(ctx, f.layout.Target, f.hasTable); err != nil {
		return nil, fmt.Errorf("cannot create the column family %s of the HBase table %s: %w", f.HBase.Family, f.HBase.Table, err)
	}
	return f, nil
}

func (f *family) outlet(context.Context) (outlet, error) {
	f.hasBegunWriting = true
	return cellOutlet{f.client}, nil
}

func (f *family) delegate(context.Context) (commit.RemoteStaging, error) {
	f.hasBegunWriting = true
	return commit.RemoteStaging{}, nil
}

func (*family) adopt([]commit.Handover) error { return nil }
func (*family) end()                          {}

func (f *family) explain(ctx context.Context, failure error) error {
	if !f.hasBegunWriting && errors.Is(failure, logline.ErrStrict) {
		return failure
	}
	return fmt.Errorf("%w; %w", cmp.Or(context.Cause(ctx), failure), errSomeWritten)
}

var errSomeWritten = errors.New("any rows that reached HBase stay there")

func (f *family) finish(context.Context, *selection, *part) (int, error) {
	return 0, f.journal.advance()
}
