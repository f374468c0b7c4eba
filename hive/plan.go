package hive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/hadoop/hms"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// Source is what an import would write into a plain directory.
type Source struct {
	// Spec has the Load's Kind, and fields whose sources are the columns.
	Spec     format.Spec
	Rules    field.Rules
	HasNulls bool
}

// Plan checks an existing table, or defines a new one, and says how the rows become its files. It changes nothing.
func (l *Load) Plan(ctx context.Context, source Source) (*Layout, error) {
	if l.existing != nil && l.Missing == MustBeMissing && l.existing.Parameters[unfinished] == "" {
		return nil, l.errExists()
	}
	sources := make([]record.Column, len(source.Spec.Fields))
	for i, f := range source.Spec.Fields {
		sources[i] = f.Source
	}
	wish := TextWish{Options: source.Spec.Text, HasNulls: source.HasNulls}
	mapped, err := l.mappedTypes(sources)
	if err != nil {
		return nil, err
	}
	if l.Kind.Traits().IsDelimited && !l.ByName && l.indirect == "" {
		if err := wish.validate(); err != nil {
			return nil, err
		}
	}
	if l.table != l.existing {
		if err := l.define(sources, mapped, source.Rules); err != nil {
			return nil, err
		}
		if l.table.Stanza == "" && kindOf(l.table.Format) == format.Text {
			l.declareText(wish, source.Rules.Exact)
		}
	}
	l.layout = &Layout{Spec: source.Spec, nullKey: l.nullKey()}
	p := &planner{load: l, sources: sources, isKey: make([]bool, len(sources))}
	if err := p.bindKeys(); err != nil {
		return nil, err
	}
	p.bindColumns()
	p.chooseFiles(ctx, wish, source.Rules.Exact)
	if err := p.checkPartition(ctx); err != nil {
		return nil, err
	}
	if len(p.differences) > 0 {
		return nil, l.errMisread(p.differences)
	}
	if l.Merges && l.layout.IsSpread() {
		return nil, errors.New("--merge-key works within one partition, since a changed row may belong in another; " +
			"give every partition key a value")
	}
	if l.table != l.existing {
		l.layout.DDL = l.table.DDL(false)
	}
	return l.layout, nil
}

func (l *Load) errMisread(differences []string) error {
	const mostListed = 8
	if len(differences) > mostListed {
		differences = append(differences[:mostListed], fmt.Sprintf("and %d more", len(differences)-mostListed))
	}
	return fmt.Errorf("the Hive table %s would misread the import: %s. Change the table or the command",
		l.name, strings.Join(differences, "; "))
}

// planner binds a source's columns to a table's.
type planner struct {
	// load has the table, and takes the layout and the values of the static partition keys.
	load    *Load
	sources []record.Column
	// isKey marks the sources that are partition keys, and so need no column.
	isKey []bool
	// differences are the ways in which the table would misread the import.
	differences []string
}

func (p *planner) differ(format string, args ...any) {
	p.differences = append(p.differences, fmt.Sprintf(format, args...))
}

func (p *planner) bind(source int, column hms.Column, kind format.Kind) binding {
	b := binding{source: source, column: column.Name, kind: kind, from: record.Column{Name: column.Name}}
	b.to, _ = parseType(column.Type)
	if source >= 0 {
		b.from = p.sources[source]
	}
	if !b.isPossible() && source >= 0 {
		p.differ("its column %s is %s, which can't hold our %s (%s)", column.Name, column.Type, b.from.Name, b.from.TypeName())
	}
	return b
}

// bindKeys takes each partition key's value from the command or, failing that, from the rows.
func (p *planner) bindKeys() error {
	keys := p.load.table.PartitionKeys
	given := map[string]string{}
	for i, name := range p.load.PartitionKeys {
		name = columnName(plainName(name), format.Text)
		if !hasColumn(keys, name) {
			return fmt.Errorf("the Hive table %s has no partition key %s; its keys are (%s)", p.load.name, name, names(keys))
		}
		if i < len(p.load.PartitionValues) {
			given[name] = p.load.PartitionValues[i]
		}
	}
	for i, key := range keys {
		source := findSource(p.sources, key.Name)
		value, isStatic := given[key.Name]
		switch {
		case isStatic && source >= 0 && !p.load.ByName:
			return fmt.Errorf("Partition key %s cannot be a column to import; leave it out with --columns", key.Name)
		case isStatic && len(p.load.static) < i:
			return fmt.Errorf("the partition key %s has a value, and %s before it has none; give the first keys their values",
				key.Name, keys[i-1].Name)
		case isStatic:
			if source >= 0 {
				p.isKey[source] = true
			}
			value, err := keyText(key, value)
			if err != nil {
				return err
			}
			p.load.static = append(p.load.static, value)
		case !p.load.ByName:
			return fmt.Errorf("the Hive table %s is partitioned by (%s); "+
				"give --hive-partition-key and --hive-partition-value, or use --hcatalog-table", p.load.name, names(keys))
		case source < 0:
			return fmt.Errorf("the partition key %s has no value and is not a column; "+
				"give it in --hcatalog-partition-keys and --hcatalog-partition-values", key.Name)
		default:
			p.isKey[source] = true
			p.load.layout.keys = append(p.load.layout.keys, p.bind(source, key, format.Text))
		}
	}
	return nil
}

func (l *Load) nullKey() string {
	return l.Properties.String("hive.exec.default.partition.name", "__HIVE_DEFAULT_PARTITION__")
}

// keyText writes a partition's value as Hive does, or 07 and 7 would be two partitions.
func keyText(key hms.Column, given string) (string, error) {
	b := binding{from: record.Column{Name: key.Name, Type: record.String}, column: key.Name, kind: format.Text}
	b.to, _ = parseType(key.Type)
	value := record.Text(given)
	if given == "" || !b.isPossible() || b.newKeyConverter(time.UTC, nil)(&value) != nil {
		return "", fmt.Errorf("the partition value %q does not fit the key %s, which is %s", given, key.Name, key.Type)
	}
	return value.String(), nil
}

func hasColumn(columns []hms.Column, name string) bool {
	return slices.ContainsFunc(columns, func(column hms.Column) bool { return column.Name == name })
}

func names(columns []hms.Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		list[i] = c.Name
	}
	return strings.Join(list, ", ")
}

// bindColumns goes by name, except for a Hive import's text, whose fields have only their places.
func (p *planner) bindColumns() {
	hasOnlyPlaces := !p.load.Kind.Traits().HasSchema || p.load.ReadsByPlace()
	byPlace := !p.load.ByName && hasOnlyPlaces
	diff := record.Diff(asText(p.load.table.Columns), p.sources, record.Matching{Names: sourceNames, FallsBackToPlace: byPlace})
	var renamed, empty []string
	for i, column := range p.load.table.Columns {
		change := diff.Columns[i]
		source := change.Place
		switch {
		case change.IsDropped():
			empty = append(empty, column.Name)
		case change.IsMatchedByPlace:
			renamed = append(renamed, p.sources[source].Name+" as "+column.Name)
		case byPlace && source != i && p.load.indirect == "":
			p.differ("%s is its column %d, and ours %d", column.Name, i+1, source+1)
		}
		b := p.bind(source, column, p.load.Kind)
		if !change.IsDropped() || hasOnlyPlaces {
			p.load.layout.columns = append(p.load.layout.columns, b)
		}
	}
	for _, added := range diff.Added {
		if !p.isKey[added.Place] {
			source := p.sources[added.Place]
			p.differ("it has no column for our %s (%s), only (%.300s)", source.Name, source.TypeName(), names(p.load.table.Columns))
		}
	}
	if len(p.differences) == 0 && len(renamed) > 0 {
		p.load.Log.Warnf(warning.HiveByPlace, "The Hive table %s takes these columns by their places: %s.",
			p.load.name, strings.Join(renamed, ", "))
	}
	if len(p.differences) == 0 && len(empty) > 0 {
		p.load.Log.Warnf(warning.HiveNullColumns, "The import has no value for these columns of %s, so they are NULL: %s.",
			p.load.name, strings.Join(empty, ", "))
	}
}

// chooseFiles completes the layout.
func (p *planner) chooseFiles(ctx context.Context, wish TextWish, isExact bool) {
	layout := p.load.layout
	p.load.files = p.load.table
	p.load.selected = "*"
	if p.load.indirect != "" {
		layout.stagedKeys = len(layout.keys)
		layout.columns = append(layout.columns, layout.keys...)
		layout.keys = nil
		if p.stagesParquet() {
			p.stageParquet(wish)
			return
		}
		p.load.files = &hms.Table{Storage: hms.Storage{
			Columns:         p.load.filledColumns(),
			Format:          storageOf(format.Text),
			SerDeParameters: losslessText(),
		}}
	}
	spec := &layout.Spec
	spec.Fields = nil
	spec.Class = field.PortableName(p.load.name.Table)
	spec.HiveZone = zoneLabel(spec.Zone)
	for i, b := range layout.columns {
		spec.Fields = append(spec.Fields, b.field())
		if p.load.Kind == format.Avro && field.PortableName(b.column) != b.column && b.column[0] != '_' {
			p.differ("its column %d, %s, has a name that Avro can't have", i+1, b.column)
		}
	}
	if !p.load.Kind.Traits().IsDelimited {
		return
	}
	var differences []string
	spec.Text, differences = p.load.chooseText(p.load.files, wish, isExact)
	p.differences = append(p.differences, differences...)
	declared, _ := textOf(p.load.files, &p.load.files.Storage)
	layout.spellsNull = declared.NullString != sqoopsNull
	layout.mayMisreadLineEnds = spec.Text.NamesLineEnds && !spec.Text.ReplaceHiveDelimiters && !p.load.catalog.IsAfterHive1(ctx)
	// Hive reads the missing last fields of a line as NULL, whatever the marker.
	for last := len(layout.columns) - 1; last > 0 && layout.columns[last].source < 0 && spec.Text.NullString != hiveNull; last-- {
		layout.columns = layout.columns[:last]
		spec.Fields = spec.Fields[:last]
	}
}

// checkPartition looks at the one partition that is known before the rows are.
func (p *planner) checkPartition(ctx context.Context) error {
	if p.load.table != p.load.existing || p.load.indirect != "" || len(p.load.static) == 0 || p.load.layout.IsSpread() {
		return nil
	}
	partition, err := p.load.catalog.Partition(ctx, p.load.table, p.load.static)
	if partition != nil {
		subject := fmt.Sprintf("its partition %q", p.load.static)
		p.differences = append(p.differences, storageDifferences(p.load.table, partition, subject)...)
	}
	return err
}

// storageDifferences compares what our files were made for with what will read them.
func storageDifferences(planned *hms.Table, actual *hms.Storage, subject string) (differences []string) {
	want, _ := textOf(planned, &planned.Storage)
	got, _ := textOf(planned, actual)
	switch {
	case !planned.Reads(actual.Format) || actual.IsArranged:
		differences = append(differences, fmt.Sprintf("%s is read by %s, or bucketed, unlike the table",
			subject, actual.ShortName()))
	case kindOf(planned.Format) == format.Text && got != want:
		differences = append(differences, subject+" has other delimiters")
	}
	if !slices.Equal(planned.Columns, actual.Columns) {
		differences = append(differences, fmt.Sprintf("%s has other columns or types (%.300s); "+
			"ALTER TABLE … CASCADE changes them in old partitions", subject, names(actual.Columns)))
	}
	return differences
}
