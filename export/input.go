package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"sqoop/hive"
	"sqoop/internal/commit"
	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/record"
	"sqoop/internal/storage"
	"sqoop/internal/storage/locate"
	"sqoop/internal/warning"
)

// input is a file, or a query of HiveServer2. It can be read more than once.
type input interface {
	fmt.Stringer
	size() int64
	// fields returns nil if the input does not name them.
	fields(ctx context.Context) ([]field.Field, error)
	// isConstant reports whether a field is a partition's key, which a table need not have.
	isConstant(name string) bool
	open(ctx context.Context, p *plan, losses *record.LossCounter) (*rows, error)
}

// rows is an open input. Its columns and places are known once it has given a row.
type rows struct {
	columns []record.Column
	// fields is nil for text.
	fields []field.Field
	// places holds, for each of the plan's columns, its index among those, or -1.
	places []int
	// zone is the one in which the input's instants are meant to be shown.
	zone  *time.Location
	next  func() ([]record.Value, error)
	line  func() int64
	hint  func() string
	close func()
}

func (r *rows) explain(name string, err error) error {
	if r.hint != nil {
		if hint := r.hint(); hint != "" {
			err = fmt.Errorf("%w; %s", err, hint)
		}
	}
	return fmt.Errorf("%s:%d: %w", name, r.line(), err)
}

// matchByName fills in the columns and their places.
func (r *rows) matchByName(p *plan, fields []field.Field) {
	r.fields = fields
	r.columns = field.Schema{Fields: fields}.Columns()
	r.places = nil
	for i, column := range p.Columns {
		if p.Target.IsProcedure && len(fields) == len(p.Columns) {
			r.places = append(r.places, i)
		} else {
			r.places = append(r.places, field.Find(fields, column.Name))
		}
	}
}

// numbered gives rows their numbers in place of lines.
func (r *rows) numbered(next func() ([]record.Value, error)) {
	var count int64
	r.line = func() int64 { return count }
	r.next = func() ([]record.Value, error) {
		count++
		return next()
	}
}

func (r *run) findInputs(ctx context.Context, locator *locate.Locator) (inputs []input, release func(), err error) {
	if r.Hive == nil {
		inputs, err = r.listFiles(locator, hive.Partition{Dir: r.Dir})
		if err == nil && len(inputs) == 0 {
			r.log.Warnf(warning.NoRows, "%s holds no rows.", r.Dir)
		}
		return inputs, func() {}, err
	}
	scan, err := hive.OpenScan(ctx, hive.Request{
		Config:     *r.Hive,
		Properties: r.Properties,
		User:       locator.User(),
		Env:        locator.Client().Env,
		Log:        r.log,
	})
	if err != nil {
		return nil, nil, err
	}
	if scan.IsQuery() {
		return []input{&query{r, scan}}, scan.Close, nil
	}
	defer scan.Close()
	partitions, err := scan.Partitions(ctx)
	for i := 0; i < len(partitions) && err == nil; i++ {
		var more []input
		more, err = r.listFiles(locator, partitions[i])
		inputs = append(inputs, more...)
	}
	return inputs, func() {}, err
}

func (r *run) listFiles(locator *locate.Locator, partition hive.Partition) (inputs []input, err error) {
	at, err := locator.Locate(partition.Dir)
	if err != nil {
		return nil, err
	}
	if exists, err := storage.Exists(at.FS, at.Path); r.Hive != nil && !exists {
		return nil, err // to Hive, that is an empty partition
	}
	files, err := commit.ListData(at)
	r.log.Warn(storage.Doubts(files)...)
	for _, found := range files {
		if found.Size > 0 {
			inputs = append(inputs, &file{r, found, partition})
		}
	}
	return inputs, err
}

// file is a data file. Outside Hive, its partition has only a directory.
type file struct {
	*run
	storage.DataFile
	partition hive.Partition
}

func (f *file) size() int64 { return f.Size }

func (f *file) isConstant(name string) bool {
	return slices.ContainsFunc(f.partition.Keys, func(key record.Column) bool { return key.Name == name })
}

func (f *file) openAs(ctx context.Context, assumed format.Spec) (*format.Reader, storage.Reader, error) {
	calendar, err := field.ParseCalendar(hadoopconf.Conf(f.Properties).String(field.CalendarProperty, ""))
	if err != nil {
		return nil, nil, err
	}
	assumed.Unlabelled = calendar
	assumed.InHiveTable = f.Hive != nil
	content, err := f.Open(ctx)
	if err != nil {
		return nil, nil, err
	}
	assumed.Zone = f.Zone
	assumed.Text = f.text
	if f.Hive != nil {
		assumed.Text = f.partition.Text
	}
	reader, err := format.Open(format.Input{Name: f.String(), Size: f.Size, File: content}, assumed)
	if err != nil {
		_ = content.Close()
	}
	return reader, content, err
}

func (f *file) fields(ctx context.Context) ([]field.Field, error) {
	if f.Hive != nil {
		return field.AsTheyAre(slices.Concat(f.partition.Columns, f.partition.Keys)), nil
	}
	reader, content, err := f.openAs(ctx, format.Spec{})
	if err != nil {
		return nil, err
	}
	return reader.Fields, content.Close()
}

func (f *file) open(ctx context.Context, p *plan, losses *record.LossCounter) (*rows, error) {
	// Only a SequenceFile needs these, which are the types of Sqoop's class for the table.
	var assumed format.Spec
	for _, column := range p.listed {
		stored := field.Rules{Exact: f.ExactTypes}.Java(column.Column)
		stored.Name = column.Name
		assumed.Fields = append(assumed.Fields, field.Field{Column: stored, Source: stored})
	}
	reader, content, err := f.openAs(ctx, assumed)
	if err != nil {
		return nil, err
	}
	r := &rows{zone: f.Zone, close: func() { _ = content.Close() }}
	if zone, err := record.LoadZone(cmp.Or(reader.HiveZone, "?")); err == nil {
		r.zone = zone
	}
	switch {
	case reader.Kind == format.Text && f.Hive != nil:
		readHiveText(r, reader, f.partition, f.Text)
	case reader.Kind == format.Text:
		(&textFile{rows: r, plan: p, reader: reader, skip: f.Text.SkipLines}).start()
		return r, nil
	default:
		r.numbered(reader.Next)
	}
	// A field that the Hive table no longer has is not read, and the keys follow the file's own fields.
	fields, err := f.partition.NameFields(reader.Kind, reader.Fields)
	if err != nil {
		r.close()
		return nil, reader.Explain(err)
	}
	r.matchByName(p, slices.Concat(fields, field.AsTheyAre(f.partition.Keys)))
	if next, whole := r.next, []record.Value(nil); len(f.partition.Keys) > 0 {
		r.next = func() ([]record.Value, error) {
			row, err := next()
			whole = append(append(whole[:0], row...), f.partition.Values...)
			return whole, err
		}
	}
	r.watchMisfits(f.partition, losses)
	return r, nil
}

// watchMisfits counts the exported values that Hive would read otherwise.
func (r *rows) watchMisfits(partition hive.Partition, losses *record.LossCounter) {
	type watched struct {
		place int
		see   func(*record.Value)
	}
	var all []watched
	for _, place := range r.places {
		if place < 0 {
			continue
		}
		if see := partition.WatchMisfits(r.columns[place], losses); see != nil {
			all = append(all, watched{place: place, see: see})
		}
	}
	if len(all) == 0 {
		return
	}
	next := r.next
	r.next = func() ([]record.Value, error) {
		row, err := next()
		if err != nil {
			return nil, err
		}
		for _, each := range all {
			each.see(&row[each.place])
		}
		return row, nil
	}
}

// query is a Hive table that HiveServer2 reads for us.
type query struct {
	*run
	scan *hive.Scan
}

func (q *query) String() string              { return q.scan.Name() }
func (q *query) size() int64                 { return 0 }
func (q *query) isConstant(name string) bool { return q.scan.IsKey(name) }

func (q *query) fields(context.Context) ([]field.Field, error) {
	return field.AsTheyAre(q.scan.Columns()), nil
}

func (q *query) open(ctx context.Context, p *plan, _ *record.LossCounter) (*rows, error) {
	next, release, err := q.scan.Query(ctx)
	r := &rows{zone: q.Zone, close: release}
	r.numbered(next)
	r.matchByName(p, field.AsTheyAre(q.scan.Columns()))
	return r, err
}
