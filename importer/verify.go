package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"sqoop/hive"
	"sqoop/internal/commit"
	"sqoop/internal/compare"
	"sqoop/internal/db"
	"sqoop/internal/env"
	"sqoop/internal/format"
	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/hadoop/hadoopconf"
	"sqoop/internal/record"
	"sqoop/internal/storage"
	"sqoop/internal/storage/locate"
	"sqoop/internal/warning"
)

// Verification counts the rows in which a target differs from its source.
type Verification = compare.Result

// Verify compares an import's target with what the database holds now, and changes nothing.
// key defaults to the merge key, then the primary key, then the whole row.
//
// The database's rows go through the format's own writer and reader, so what the format can't keep is no difference.
func Verify(ctx context.Context, config Config, key []string) (Verification, error) {
	config.Validate = ""
	config.AutoResetToOneMapper = true
	if config.HBase != nil {
		return Verification{}, errors.New("verify reads files, and not HBase; --validate counts the rows of an import")
	}
	if config.Hive != nil {
		config.Hive = new(*config.Hive)
		config.Hive.Missing = hive.MayBeMissing
		config.Hive.Overwrite = false
	}
	r, err := newRun(config, "verify")
	if err != nil {
		return Verification{}, err
	}
	defer r.source.Close()
	locator := locate.New(ctx, hadoopconf.Client{Conf: r.Properties, User: r.HadoopUser, Env: env.OrProcess(r.Environ)})
	readers := &readers{}
	defer locator.Close()
	defer readers.close()
	v := &verifier{run: r, readers: readers}
	if v.sink, err = r.openFileSink(ctx, locator); err != nil {
		return Verification{}, err
	}
	defer v.sink.close()
	if err := v.prepare(ctx, locator, key); err != nil {
		return Verification{}, err
	}
	defer v.comparison.Close()
	if err := r.log.CheckStrict(); err != nil {
		return Verification{}, err
	}
	r.log.As("tool.VerifyTool").Infof("Comparing %s with %s", cmp.Or(r.Table, "the query"), v.sink.path())
	if err := v.readBoth(ctx); err != nil {
		return Verification{}, cmp.Or(context.Cause(ctx), err)
	}
	result, err := v.comparison.Conclude(ctx)
	// Both sides break alike, so only the count shows that a reader gets other rows than the database has.
	result.BrokenLines = max(result.ExpectedRows-v.expected.Load(), 0)
	result.ExpectedRows = v.expected.Load()
	result.PendingRows = v.later.Load()
	return result, cmp.Or(err, r.log.CheckStrict())
}

type verifier struct {
	*run
	sink      fileSink
	readers   *readers
	selection *selection
	// statements select the rows of each of the database's sides.
	statements map[compare.Side]statement
	files      []compare.File
	// stored describes the files, and streamed what the database's rows are turned into.
	stored, streamed format.Spec
	comparison       *compare.Comparison
	// expected and later count the database's rows.
	expected, later atomic.Int64
}

func (v *verifier) prepare(ctx context.Context, locator *locate.Locator, key []string) error {
	conn, err := v.readers.open(ctx, v.run)
	if err != nil {
		return err
	}
	if v.selection, err = v.describe(ctx, conn); err != nil {
		return err
	}
	if err := v.warnOfHiddenRows(ctx, conn, v.selection); err != nil {
		return err
	}
	out := &v.selection.output
	if err := v.sink.shape(ctx, v.selection); err != nil {
		return err
	}
	if err := v.findFiles(ctx, locator); err != nil {
		return err
	}
	if err := v.setPendingApart(ctx, conn); err != nil {
		return err
	}
	expected := out.format
	if out.layout != nil {
		expected.Fields = slices.Concat(expected.Fields, field.AsTheyAre(out.layout.Keys()))
	}
	v.streamed = streamable(expected)
	v.comparison, err = compare.New(expected, v.stored, v.chooseIdentity(key, expected.Fields))
	return err
}

func (v *verifier) findFiles(ctx context.Context, locator *locate.Locator) error {
	partitions, err := v.sink.loaded(ctx)
	if err != nil {
		return err
	}
	for _, partition := range partitions {
		dir, err := locator.Locate(partition.Dir)
		if err != nil {
			return err
		}
		files, err := commit.ListData(dir)
		if err != nil {
			return err
		}
		v.log.Warn(storage.Doubts(files)...)
		for _, file := range files {
			v.files = append(v.files, compare.File{DataFile: file, Keys: partition.Keys, Values: partition.Values})
		}
	}
	expected := v.selection.output.format
	expected.InHiveTable = v.Hive != nil
	if expected.Unlabelled, err = field.ParseCalendar(hadoopconf.Conf(v.Properties).String(field.CalendarProperty, "")); err != nil {
		return err
	}
	if v.stored, err = compare.Describe(ctx, v.files, expected); err != nil {
		return err
	}
	if v.stored.Kind != expected.Kind {
		return fmt.Errorf("%s holds %s files, and these flags import %s; give the flags of the import that wrote it", v.sink.path(), v.stored.Kind, expected.Kind)
	}
	for _, f := range expected.Fields {
		if field.Find(v.stored.Fields, f.Source.Name) < 0 {
			v.log.Warnf(warning.PartlyCompared, "The files have no field for %s, so it counts as NULL there; --columns can leave it out.", f.Source.Name)
		}
	}
	if len(v.stored.Fields) > len(expected.Fields) && len(v.Columns) == 0 {
		v.log.Warnf(warning.PartlyCompared, "The files have %d fields, of which only the database's %d are compared.", len(v.stored.Fields), len(expected.Fields))
	}
	return nil
}

// setPendingApart tells the rows that a job has yet to import from those that it has missed.
func (v *verifier) setPendingApart(ctx context.Context, conn db.Conn) error {
	s := v.selection
	v.statements = map[compare.Side]statement{compare.Expected: s.statement}
	if v.Incremental == "" || v.Job == nil {
		if v.LastValue != "" && v.Incremental != "" {
			v.log.Warnf(warning.NoEffect, "All rows are compared, whatever --last-value is. If the target holds only some, select them with --where.")
		}
		return nil
	}
	j := &journal{run: v.run}
	if err := j.load(); err != nil {
		return err
	}
	b, err := v.newBounder(ctx, conn, s, j.start())
	if err != nil || b.lower == nil {
		return err
	}
	s.isReadTwice = true
	if j.memo.Pending != nil {
		v.log.Warnf(warning.Recovered, "The job's last run was interrupted. If it had committed, its rows may show as extra until the next run.")
	}
	v.statements[map[IncrementalMode]compare.Side{IncrementalAppend: compare.Coming, IncrementalLastModified: compare.Pending}[v.Incremental]] = b.upTo(nil).statement
	v.statements[compare.Expected] = s.narrowed("(NOT (" + b.beyondLower() + ") OR " + parenthesised(s.check.inner) + " IS NULL)").statement
	return nil
}

// chooseIdentity names the key's columns as the files do.
func (v *verifier) chooseIdentity(asked []string, fields []field.Field) (key []string) {
	if len(asked) == 0 {
		asked = v.MergeKey
	}
	isPrimary := len(asked) == 0 && v.selection.table != nil
	if isPrimary {
		asked = v.selection.table.PrimaryKey
	}
	for _, name := range asked {
		if i := field.Find(fields, record.Unquote(name)); i >= 0 {
			name = fields[i].Source.Name
		} else if isPrimary {
			return nil
		}
		key = append(key, name)
	}
	return key
}

// streamable stores the same values as spec, and can be read while it is written.
func streamable(spec format.Spec) format.Spec {
	spec.Codec, spec.Fields = codec.None, slices.Clone(spec.Fields)
	if spec.Kind != format.Avro && spec.Kind != format.Parquet {
		return spec
	}
	for i, f := range spec.Fields {
		spec.Fields[i].Name = fmt.Sprintf("f%d", i)
		// Hive's Avro would cut what its Parquet keeps.
		if spec.Kind == format.Parquet && spec.IsHiveTimestamp(f) && f.Source.Type == record.Instant {
			spec.Fields[i].Type = record.Instant
		}
	}
	spec.Table = ""
	spec.Class = ""
	if spec.Kind == format.Parquet {
		spec.Kind = format.Avro
		spec.HiveZone = ""
	}
	return spec
}

func (v *verifier) readBoth(ctx context.Context) error {
	p, err := v.plan(ctx, v.selection, v.readers)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return v.comparison.AddFiles(ctx, compare.Actual, v.files, v.stored) })
	group.Go(func() error {
		defer v.readers.close()
		parts, err := v.runMappers(ctx, p, v.readers, v.readPart)
		if err == nil {
			v.log.Warn(sum(parts).losses.Warnings()...)
		}
		return err
	})
	return group.Wait()
}

func (v *verifier) readPart(ctx context.Context, m *mapper, reader *reader) error {
	conn, err := reader.connection(ctx)
	if err != nil {
		return err
	}
	m.part = &part{}
	m.plan = new(*m.plan)
	m.progress(0, false)
	for side, statement := range v.statements {
		before := m.part.rows
		m.statement = statement
		if err := v.stream(ctx, m, conn, side); err != nil {
			return err
		}
		if side == compare.Expected {
			v.expected.Add(m.part.rows - before)
		} else {
			v.later.Add(m.part.rows - before)
		}
	}
	m.progress(m.part.rows, true)
	return nil
}

func (v *verifier) stream(ctx context.Context, m *mapper, conn db.Conn, side compare.Side) error {
	in, out := io.Pipe()
	compared := make(chan error, 1)
	go func() {
		rows, err := v.streamed.NewReader("the database's rows", in)
		if err == nil {
			err = v.comparison.Add(ctx, side, rows)
		}
		in.CloseWithError(err)
		compared <- err
	}()
	writer, err := v.streamed.NewWriter(out, &m.part.losses)
	if err == nil {
		var whole []record.Value
		err = m.read(ctx, conn, func(partition []byte, row []record.Value) error {
			if len(partition) > 0 {
				whole = m.layout.AppendKeys(append(whole[:0], row...), partition)
				row = whole
			}
			return writer.Write(row)
		})
	}
	if err == nil {
		err = writer.Close()
	}
	out.CloseWithError(err)
	return cmp.Or(err, <-compared)
}
