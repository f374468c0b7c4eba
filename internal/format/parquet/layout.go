package parquet

import (
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"sqoop/internal/format/field"
	"sqoop/internal/format/rowsize"
)

// Layout is what a footer tells of a file's row groups. It stays valid after the file is closed.
type Layout struct {
	Groups []RowGroup
	// Checksum is the footer's, and shows whether a file is still the same one.
	Checksum uint32

	meaning meaning
}

// RowGroup describes one row group. First is the number of the file's rows before it.
type RowGroup struct {
	First, Rows int64

	storedBytes, expandedBytes int64
	// pages is the most data pages that a column has.
	pages int64
	codec format.CompressionCodec
	// isEditable is set if all chunks have that codec, and only the kinds of page that a chunkEditor knows.
	isEditable bool
}

// meaning is all that a footer tells of how to interpret the stored values and their statistics.
type meaning struct {
	createdBy string
	columns   []format.SchemaElement
	orders    []format.ColumnOrder
	// fields have the types and calendars that follow from the labels.
	fields []field.Field
	// zone is that of Hive's timestamps. A file for Hive names one even if it has none, and a merged file does not.
	zone string
}

func meaningOf(footer *format.FileMetaData) meaning {
	m := meaning{createdBy: footer.CreatedBy, columns: footer.Schema[1:], orders: footer.ColumnOrders}
	origin := originOf(footer)
	for i := range m.columns {
		column, _ := interpret(&m.columns[i], origin.int96Type(i))
		m.fields = append(m.fields, field.Field{Column: column, InHiveForm: m.columns[i].Type.V == format.Int96})
	}
	origin.setCalendars(m.fields)
	if slices.ContainsFunc(m.fields, func(f field.Field) bool { return f.InHiveForm }) {
		m.zone = origin.hiveZone(m.fields)
	}
	return m
}

// Layout describes the file's row groups.
func (r *Reader) Layout() *Layout {
	layout := &Layout{Checksum: r.footer.checksum, meaning: meaningOf(&r.footer.FileMetaData)}
	var first int64
	for i := range r.footer.RowGroups {
		group := describeGroup(&r.footer.RowGroups[i])
		group.First = first
		first += group.Rows
		layout.Groups = append(layout.Groups, group)
	}
	return layout
}

func describeGroup(stored *format.RowGroup) RowGroup {
	group := RowGroup{Rows: stored.NumRows, codec: stored.Columns[0].MetaData.Codec, isEditable: true}
	for i := range stored.Columns {
		meta := &stored.Columns[i].MetaData
		group.storedBytes += meta.TotalCompressedSize
		group.expandedBytes += meta.TotalUncompressedSize
		pages := dataPages(meta, oldDictionary) + dataPages(meta, format.Plain)
		group.pages = max(group.pages, pages)
		if meta.Codec != group.codec || pages <= 0 || slices.ContainsFunc(meta.EncodingStats, isForeignPage) {
			group.isEditable = false
		}
	}
	return group
}

// dataPages is the footer's count of a chunk's data pages in one encoding.
func dataPages(meta *format.ColumnMetaData, encoding format.Encoding) (count int64) {
	for _, stats := range meta.EncodingStats {
		if stats.PageType == format.DataPage && stats.Encoding == encoding {
			count += int64(stats.Count)
		}
	}
	return count
}

func isForeignPage(stats format.PageEncodingStats) bool {
	isKnownType := stats.PageType == format.DataPage || stats.PageType == format.DictionaryPage
	return !isKnownType || stats.Encoding != format.Plain && stats.Encoding != oldDictionary
}

// SharesMeaning reports whether a stored value of that file means the same in this one.
// The footers must name the same writer, so it never holds for the files of other programs.
func (w *Writer) SharesMeaning(file *Layout) bool {
	return reflect.DeepEqual(file.meaning, meaningOf(&w.footer))
}

// Fill is the share of one of this writer's row groups that so many of the group's rows would take.
func (w *Writer) Fill(group RowGroup, rows int64) float64 {
	whole := max(float64(group.storedBytes)/float64(w.options.RowGroupBytes), float64(group.Rows)/mostGroupRows)
	return whole * float64(rows) / float64(max(group.Rows, 1))
}

// CanCopy reports whether a copy of so many of the group's rows is much like a row group that this writer makes.
// The group's file must share the writer's meaning.
func (w *Writer) CanCopy(group RowGroup, rows int64) bool {
	// A writer ends a row group only after the page that fills it.
	const mostFill = 1.5
	switch {
	case !group.isEditable || group.codec != codecs[w.options.Codec].number:
		return false
	case group.expandedBytes > rowsize.BlockLimit: // it may hold a huge row, of which Write warns
		return false
	}
	return rows > 0 && w.Fill(group, group.Rows) <= mostFill && !group.isSparse(rows)
}

// isSparse reports whether the pages would be much smaller than a writer makes them, if only so many rows were left.
func (g RowGroup) isSparse(rows int64) bool {
	const fewRows, fewBytes = 1 << 10, 128 << 10
	rowsPerPage := rows / g.pages
	return g.pages > 1 && rowsPerPage < fewRows && rowsPerPage*(g.expandedBytes/g.Rows) < fewBytes
}
