package hive

import (
	"fmt"
	"slices"
	"strings"

	"sqoop/internal/format"
	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/format/text"
	"sqoop/internal/hadoop/hms"
	"sqoop/internal/record"
)

// The rows of a table that Hive fills itself are staged in Parquet, which has no delimiters to escape.
// All values but booleans and bytes are staged as strings, and Hive casts them. So a date or a time
// depends on neither the calendar nor the zone that a release of Hive assumes for Parquet.

// stagesParquet is false if a value goes into a type that Hive can make only of a text file's field, such as an array.
func (p *planner) stagesParquet() bool {
	return !slices.ContainsFunc(p.load.layout.columns, func(b binding) bool { return b.source >= 0 && b.to.Type == "" })
}

// stageParquet completes the layout, whose columns are all that the INSERT fills.
func (p *planner) stageParquet(wish TextWish) {
	layout := p.load.layout
	var filled []binding
	var given, missing []hms.Column
	var selected []string
	layout.Spec.Fields = nil
	for i, b := range layout.columns {
		name := fmt.Sprintf("c%d", i)
		if b.source < 0 && b.to.Type != "" {
			selected = append(selected, "CAST(NULL AS "+b.to.name+")")
			continue
		}
		if b.source < 0 {
			// Before Hive 4, only a column that the files lack gives a NULL of a nested type.
			missing = append(missing, hms.Column{Name: name, Type: p.load.filledColumns()[i].Type})
			selected = append(selected, name)
			continue
		}
		stored := record.Column{Name: name, Type: b.stagedType()}
		source := stored
		source.Name = b.from.Name
		layout.Spec.Fields = append(layout.Spec.Fields, field.Field{Column: stored, Source: source})
		filled = append(filled, b)
		given = append(given, hms.Column{Name: name, Type: string(stored.Type)})
		selected = append(selected, "CAST("+name+" AS "+b.to.name+")")
	}
	layout.columns = filled
	layout.isStaged = true
	layout.movedTimes = p.load.findMovedTimes()
	layout.Spec.Kind = format.Parquet
	layout.Spec.Codec = codec.Snappy
	layout.Spec.Text = text.Options{ReplaceHiveDelimiters: wish.ReplaceHiveDelimiters, HiveReplacement: wish.HiveReplacement}
	// The columns that the files lack come last, for a site that reads Parquet by place.
	p.load.readerTable = &hms.Table{Storage: hms.Storage{Columns: slices.Concat(given, missing), Format: storageOf(format.Parquet)}}
	p.load.selectList = strings.Join(selected, ", ")
}

// filledColumns are those for which an INSERT needs values.
func (l *Load) filledColumns() []hms.Column {
	return slices.Concat(l.table.Columns, l.table.PartitionKeys[len(l.staticValues):])
}

func (b binding) stagedType() record.Type {
	if b.to.Type == record.Boolean || b.to.Type == record.Binary {
		return b.to.Type
	}
	return record.String
}

// newStagedConverter gives each value the text that a text file would hold, without its escapes.
func (l *Layout) newStagedConverter(b binding, losses *record.LossCounter) record.Converter {
	convert := b.newConverter(l.Spec.Zone, losses)
	delivered := b.delivered()
	switch {
	case b.stagedType() != record.String:
	case delivered.Type != record.String:
		convert = chain(convert, text.ToString(delivered, l.Spec.Zone, losses))
	case l.Spec.Text.ReplaceHiveDelimiters:
		convert = chain(convert, newDelimiterReplacer(l.Spec.Text.HiveReplacement))
	}
	if b.to.Type.IsDated() {
		convert = chain(convert, l.movedTimes.newCounter(b.from.Name, losses))
	}
	return convert
}

// chain runs second after first, which may be nil.
func chain(first, second record.Converter) record.Converter {
	if first == nil {
		return second
	}
	return func(v *record.Value) error {
		if err := first(v); err != nil {
			return err
		}
		return second(v)
	}
}

func newDelimiterReplacer(replacement string) record.Converter {
	var replaced []byte
	return func(v *record.Value) error {
		replaced = replaced[:0]
		for _, c := range v.Bytes {
			if c == '\n' || c == '\r' || c == '\x01' {
				replaced = append(replaced, replacement...)
			} else {
				replaced = append(replaced, c)
			}
		}
		v.SetBytes(replaced)
		return nil
	}
}
