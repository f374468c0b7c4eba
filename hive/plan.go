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
	wish := TextWish{source.Spec.Text, source.HasNulls}
	mapped, err := l.mappedTypes(sources)
	if err == nil && l.Kind == format.Text && !l.ByName && l.indirect == "" {
		err = wish.validate()
	}
	if err == nil && l.table != l.existing {
		err = l.define(sources, mapped, source.Rules)
		if l.table.Stanza == "" && kindOf(l.table.Format) == format.Text {
			l.declareText(wish, source.Rules.Exact)
		}
	}
	if err != nil {
		return nil, err
	}
	l.layout = &Layout{Spec: source.Spec, nullKey: l.nullKey()}
	p := &planner{Load: l, sources: sources, isUsed: make([]bool, len(sources))}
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
		return nil, errors.New("--merge-key works within one partition, since a changed row may belong in another; give every partition key a value")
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
	return fmt.Errorf("the Hive table %s would misread the import: %s. Change the table or the command", l.name, strings.Join(differences, "; "))
}

// planner binds a source's columns to a table's.
type planner struct {
	*Load
	sources     []record.Column
	isUsed      []bool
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
		p.isUsed[source] = true
	}
	if !b.isPossible() && source >= 0 {
		p.differ("its column %s is %s, which can't hold our %s (%s)", column.Name, column.Type, b.from.Name, b.from.TypeName())
	}
	return b
}

// bindKeys takes each partition key's value from the command or, failing that, from the rows.
func (p *planner) bindKeys() error {
	keys := p.table.PartitionKeys
	given := map[string]string{}
	for i, name := range p.PartitionKeys {
		name = columnName(plainName(name), format.Text)
		if !hasColumn(keys, name) {
			return fmt.Errorf("the Hive table %s has no partition key %s; its keys are (%s)", p.name, name, names(keys))
		}
		if i < len(p.PartitionValues) {
			given[name] = p.PartitionValues[i]
		}
	}
	for i, key := range keys {
		source := findSource(p.sources, key.Name)
		switch value, isStatic := given[key.Name]; {
		case isStatic && source >= 0 && !p.ByName:
			return fmt.Errorf("Partition key %s cannot be a column to import; leave it out with --columns", key.Name)
		case isStatic && len(p.static) < i:
			return fmt.Errorf("the partition key %s has a value, and %s before it has none; give the first keys their values", key.Name, keys[i-1].Name)
		case isStatic:
			if source >= 0 {
				p.isUsed[source] = true
			}
			value, err := keyText(key, value)
			p.static = append(p.static, value)
			if err != nil {
				return err
			}
		case !p.ByName:
			return fmt.Errorf("the Hive table %s is partitioned by (%s); give --hive-partition-key and --hive-partition-value, or use --hcatalog-table", p.name, names(keys))
		case source < 0:
			return fmt.Errorf("the partition key %s has no value and is not a column; give it in --hcatalog-partition-keys and --hcatalog-partition-values", key.Name)
		default:
			p.layout.keys = append(p.layout.keys, p.bind(source, key, format.Text))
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
	hasOnlyPlaces := p.Kind == format.Text || readsByPlace(p.table, &p.table.Storage, p.Properties)
	byPlace := !p.ByName && hasOnlyPlaces
	var renamed, empty []string
	for i, column := range p.table.Columns {
		source := findSource(p.sources, column.Name)
		switch isTaken := i < len(p.sources) && slices.ContainsFunc(p.table.Columns, func(c hms.Column) bool { return findSource(p.sources, c.Name) == i }); {
		case byPlace && source >= 0 && source != i && p.indirect == "":
			p.differ("%s is its column %d, and ours %d", column.Name, i+1, source+1)
		case byPlace && source < 0 && i < len(p.sources) && !isTaken:
			source = i
			renamed = append(renamed, p.sources[i].Name+" as "+column.Name)
		case source < 0:
			empty = append(empty, column.Name)
		}
		if b := p.bind(source, column, p.Kind); source >= 0 || hasOnlyPlaces {
			p.layout.columns = append(p.layout.columns, b)
		}
	}
	for i, source := range p.sources {
		if !p.isUsed[i] {
			p.differ("it has no column for our %s (%s), only (%.300s)", source.Name, source.TypeName(), names(p.table.Columns))
		}
	}
	if len(p.differences) == 0 && len(renamed) > 0 {
		p.Log.Warnf(warning.HiveByPlace, "The Hive table %s takes these columns by their places: %s.", p.name, strings.Join(renamed, ", "))
	}
	if len(p.differences) == 0 && len(empty) > 0 {
		p.Log.Warnf(warning.HiveNullColumns, "The import has no value for these columns of %s, so they are NULL: %s.", p.name, strings.Join(empty, ", "))
	}
}

// chooseFiles completes the layout.
func (p *planner) chooseFiles(ctx context.Context, wish TextWish, isExact bool) {
	layout := p.layout
	p.files = p.table
	p.selected = "*"
	if p.indirect != "" {
		layout.stagedKeys = len(layout.keys)
		layout.columns = append(layout.columns, layout.keys...)
		layout.keys = nil
		if p.stagesParquet() {
			p.stageParquet(wish)
			return
		}
		p.files = &hms.Table{Storage: hms.Storage{Columns: p.filledColumns(), Format: hms.Text, SerDeParameters: losslessText()}}
	}
	spec := &layout.Spec
	spec.Fields, spec.Class, spec.HiveZone = nil, field.PortableName(p.name.Table), zoneLabel(spec.Zone)
	for i, b := range layout.columns {
		spec.Fields = append(spec.Fields, b.field())
		if p.Kind == format.Avro && field.PortableName(b.column) != b.column && b.column[0] != '_' {
			p.differ("its column %d, %s, has a name that Avro can't have", i+1, b.column)
		}
	}
	if p.Kind != format.Text {
		return
	}
	var differences []string
	spec.Text, differences = p.chooseText(p.files, wish, isExact)
	p.differences = append(p.differences, differences...)
	declared, _ := textOf(p.files, &p.files.Storage)
	layout.spellsNull = declared.NullString != sqoopsNull
	layout.mayMisreadLineEnds = spec.Text.NamesLineEnds && !spec.Text.ReplaceHiveDelimiters && !p.catalog.IsAfterHive1(ctx)
	// Hive reads the missing last fields of a line as NULL, whatever the marker.
	for last := len(layout.columns) - 1; last > 0 && layout.columns[last].source < 0 && spec.Text.NullString != hiveNull; last-- {
		layout.columns = layout.columns[:last]
		spec.Fields = spec.Fields[:last]
	}
}

// checkPartition looks at the one partition that is known before the rows are.
func (p *planner) checkPartition(ctx context.Context) error {
	if p.table != p.existing || p.indirect != "" || len(p.static) == 0 || p.layout.IsSpread() {
		return nil
	}
	partition, err := p.catalog.Partition(ctx, p.table, p.static)
	if partition != nil {
		p.differences = append(p.differences, storageDifferences(p.table, partition, fmt.Sprintf("its partition %q", p.static))...)
	}
	return err
}

// storageDifferences compares what our files were made for with what will read them.
func storageDifferences(planned *hms.Table, actual *hms.Storage, subject string) (differences []string) {
	want, _ := textOf(planned, &planned.Storage)
	switch got, _ := textOf(planned, actual); {
	case !planned.Reads(actual.Format) || actual.IsArranged:
		differences = append(differences, fmt.Sprintf("%s is read by %s, or bucketed, unlike the table", subject, actual.ShortName()))
	case planned.Reads(hms.Text) && got != want:
		differences = append(differences, subject+" has other delimiters")
	}
	if !slices.Equal(planned.Columns, actual.Columns) {
		differences = append(differences, fmt.Sprintf("%s has other columns or types (%.300s); ALTER TABLE … CASCADE changes them in old partitions", subject, names(actual.Columns)))
	}
	return differences
}
