package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/format/sequence"
	"sqoop/internal/record"
	"sqoop/internal/suggest"
)

// chooseLayout reads each file's header, the newest first, and settles the format and the columns of the result.
func (m *merger) chooseLayout(ctx context.Context) (err error) {
	spec := format.Spec{Kind: format.Text}
	var first *input
	for _, in := range slices.Backward(m.inputs) {
		err := m.withFile(ctx, in, func(file *format.Reader) error {
			in.schema = file.Schema
			m.noteDates(file)
			switch {
			case first == nil:
				first = in
				spec = file.Spec
				spec.Fields = slices.Clone(spec.Fields)
			case file.Kind != spec.Kind:
				return fmt.Errorf("%s is %s, and %s is %s; only files of one format can be merged", in, file.Kind, first, spec.Kind)
			}
			if file.Kind == format.Sequence && file.Class == sequence.TextClass {
				return fmt.Errorf("%s holds lines of text and not Sqoop's records, so it can't be merged", in)
			}
			m.hasUnknownCalendar = m.hasUnknownCalendar || file.IsUnlabelled
			in.schema.Fields = underMergedNames(file.Fields, spec.Fields, m.ByPlace)
			if err := widen(&spec.Schema, in.schema.Fields); err != nil {
				return fmt.Errorf("%s does not fit %s: %w", in, first, err)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	if m.spec, err = m.completeSpec(spec); err != nil {
		return err
	}
	if len(m.inputs) > 0 {
		err = m.findKeys()
	}
	if err != nil {
		return err
	}
	return m.formGroups()
}

// formGroups chooses the layouts for reading the keys, and for copying the rows.
func (m *merger) formGroups() error {
	switch m.spec.Kind {
	case format.Text:
		m.layout = newTextLayout(m.spec, m.keys, m.isDated)
	case format.Sequence:
		m.layout = typedLayout{Spec: m.spec}
	default:
		m.groups = m.groupByClock()
		for _, g := range m.groups {
			spec, err := m.specOf(g)
			if err != nil {
				return err
			}
			g.layout = typedLayout{Spec: spec}
		}
		keys := typedLayout{Spec: m.spec}
		if len(m.groups) > 1 {
			keys.walls = m.wallKeys()
		}
		m.layout = keys
		return nil
	}
	m.groups = []*group{{inputs: m.inputs, layout: m.layout}}
	return nil
}

// underMergedNames copies a file's fields, and gives each the name of the merged field that stands for the same column.
// Hive and Spark ignore the case of names, so they would read only one of two fields that differ in nothing else.
func underMergedNames(own, merged []field.Field, byPlace bool) []field.Field {
	own = slices.Clone(own)
	for i := range own {
		switch {
		case byPlace && i < len(merged):
			own[i].Name = merged[i].Name
		case byPlace:
			own[i].Name = fmt.Sprintf("_col%d", i) // its own name may be taken
		case fieldIndex(merged, own[i].Name) < 0:
			isSame := func(f field.Field) bool { return strings.EqualFold(f.Name, own[i].Name) && fieldIndex(own, f.Name) < 0 }
			if place := slices.IndexFunc(merged, isSame); place >= 0 {
				own[i].Name = merged[place].Name
			}
		}
	}
	return own
}

// widen adds the fields that only the older file has, so that no value is dropped, and takes the wider of two types.
func widen(schema *field.Schema, older []field.Field) error {
	for _, f := range older {
		i := fieldIndex(schema.Fields, f.Name)
		if i < 0 {
			schema.Fields = append(schema.Fields, f)
			continue
		}
		joined, ok := field.Join(schema.Fields[i], f)
		if !ok {
			return fmt.Errorf("its field %s is %s, and has since become %s; import the whole table again", f.Name, f.TypeName(), schema.Fields[i].TypeName())
		}
		schema.Fields[i] = joined
	}
	return nil
}

func fieldIndex(fields []field.Field, name string) int {
	return slices.IndexFunc(fields, func(f field.Field) bool { return f.Name == name })
}

func (m *merger) completeSpec(spec format.Spec) (_ format.Spec, err error) {
	// Text and SequenceFiles are only written back, so UTC serves, in which no time is skipped.
	spec.Zone = time.UTC
	spec.Text = m.Record.Text
	if spec.Kind == format.Avro || spec.Kind == format.Parquet {
		spec.Zone = m.Zone
	}
	switch columns := m.Record.Columns; {
	case spec.Kind == format.Text && len(columns) == 0 && len(m.inputs) > 0:
		return spec, fmt.Errorf("%w; give --columns and any delimiter flags, or the --jar-file that codegen writes",
			cmp.Or(m.Record.Unknown, errors.New("text files don't name their columns")))
	case spec.Kind == format.Text:
		spec.Fields = field.AsTheyAre(columns)
	case spec.Kind == format.Sequence:
		if spec.Fields, err = m.Record.SequenceFields(); err != nil {
			return spec, err
		}
		for i := range spec.Fields {
			f := &spec.Fields[i]
			if m.hasUnknownCalendar && (f.Type.IsDated() || f.Type == record.BigInt) {
				f.Calendar = field.Unknown
			}
			// Java's dates and times are milliseconds on some local clock. As numbers they pass through unchanged.
			if f.Type == record.Date || f.Type == record.Time {
				f.Type = record.BigInt
			}
			f.Source.Type = f.Type
		}
	}
	if m.Codec != nil {
		spec.Codec, err = spec.Kind.Codec(*m.Codec)
	}
	if err == nil {
		spec.RowGroupBytes, err = m.Properties.Size("parquet.block.size", 0)
	}
	return spec, err
}

func (m *merger) findKeys() error {
	for _, name := range m.Keys {
		i := m.findColumn(name)
		if i < 0 {
			names := record.Names(m.spec.Columns())
			return fmt.Errorf("--merge-key names %s, which is not a column%s; the columns are %.500s", name, suggest.Hint(name, names), strings.Join(names, ", "))
		}
		m.keys = append(m.keys, i)
	}
	m.newest = m.findColumn(m.Newest)
	m.findIdentity()
	return nil
}

// findColumn takes a column's name or its field's.
func (m *merger) findColumn(name string) int {
	if name == "" {
		return -1
	}
	sources := make([]record.Column, len(m.spec.Fields))
	portable := make([]record.Column, len(m.spec.Fields))
	for i, f := range m.spec.Fields {
		sources[i], portable[i].Name = f.Source, field.PortableName(f.Source.Name)
	}
	for _, columns := range [][]record.Column{sources, m.spec.Columns(), portable} {
		if i := record.Find(columns, name); i >= 0 {
			return i
		}
	}
	return record.Find(m.spec.Columns(), field.PortableName(name))
}
