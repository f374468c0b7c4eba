package text

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"time"
	"unsafe"

	"sqoop/internal/format/rowsize"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// flushSize keeps the buffer in the processor's cache, and system calls rare.
const flushSize = 256 << 10

var (
	bareDelimiter = record.Loss{
		Kind: warning.BareDelimiter,
		What: "held a delimiter, a quote or a line break that a reader will misread",
		Remedy: `add --escaped-by '\\' and --optionally-enclosed-by '"', ` +
			`or use --fields-terminated-by '\001' with --hive-drop-import-delims`,
	}
	bareInHive = record.Loss{
		Kind:   warning.BareDelimiter,
		What:   "held a delimiter or a line break, so Hive will misread their rows",
		Remedy: "add --hive-drop-import-delims, or import into a new table with --exact-types or --as-parquetfile",
	}
	startedWithMark = record.Loss{
		Kind:   warning.BareDelimiter,
		What:   "began a file with a byte order mark, which readers drop",
		Remedy: "put another column first, or use --as-parquetfile",
	}
	lookedNull = record.Loss{
		Kind:   warning.LooksNull,
		What:   "had the same text as NULL",
		Remedy: `choose another --null-string, such as '\\N'`,
	}
)

// Writer writes one file.
type Writer struct {
	out    io.Writer
	fields []field
	// unbounded lists the columns whose values may be large.
	unbounded  []int
	binaryForm binaryForm
	hive       *strings.Replacer
	// shortcut is nil where every row needs protection.
	shortcut *shortcut
	// pending collects whole rows. scratch holds one field on its way there.
	pending, scratch buffer
	flushed          int64
	huge             rowsize.Counter
	// marked is 1 if the file's first value starts with a byte order mark.
	marked *int64
}

type field struct {
	print printer
	// countingPrint is print for a row that the shortcut has not seen.
	countingPrint printer
	// isBinary is set for bytes, which are printed in pieces if they are many.
	isBinary bool
	// quoter is nil if nothing that print makes needs protection.
	quoter *quoter
	// null is what NULL becomes, and end the delimiter after the field.
	null, end             string
	ambiguous, lookedNull *int64
}

// NewWriter prepares each column's conversion. Instants are written on zone's clock.
func NewWriter(out io.Writer, columns []record.Column, o Options, zone *time.Location, losses *record.LossCounter) *Writer {
	w := newCarefulWriter(out, columns, o, zone, losses)
	w.shortcut = newShortcut(w.fields, columns, o)
	if w.shortcut != nil {
		for i, column := range columns {
			w.fields[i].print = newPrinter(column, o, zone, nil) // a row's second printing counts nothing
		}
	}
	return w
}

func newCarefulWriter(out io.Writer, columns []record.Column, o Options, zone *time.Location, losses *record.LossCounter) *Writer {
	w := &Writer{out: out, fields: make([]field, len(columns))}
	w.huge = rowsize.Counter{Loss: rowsize.InText, Names: record.Names(columns), LossCounter: losses}
	w.marked = new(int64)
	if len(columns) > 0 {
		w.marked = losses.Counter(columns[0].Name, startedWithMark)
	}
	if o.ReplaceHiveDelimiters {
		w.hive = strings.NewReplacer("\n", o.HiveReplacement, "\r", o.HiveReplacement, "\x01", o.HiveReplacement)
	}
	w.binaryForm = binaryForms[o.Style]
	ambiguity := bareDelimiter
	if o.Style == Hive {
		ambiguity = bareInHive
	}
	numbers := newQuoter(o, true)
	others := newQuoter(o, false)
	for i, column := range columns {
		f := field{
			print:      newPrinter(column, o, zone, losses),
			quoter:     others,
			null:       o.NullNonString,
			end:        o.Field,
			ambiguous:  losses.Counter(column.Name, ambiguity),
			lookedNull: losses.Counter(column.Name, lookedNull),
		}
		f.countingPrint = f.print
		f.isBinary = column.Type == record.Binary
		if column.Type == record.String {
			f.null = o.NullString
		}
		if column.Type == record.String || f.isBinary {
			w.unbounded = append(w.unbounded, i)
		}
		if o.Style == Sqoop || o.Style == Dump && !o.hasMySQLDelimiters() {
			var null buffer
			others.write(&null, []byte(f.null))
			f.null = string(null)
		}
		if column.Type.IsNumber() {
			f.quoter = numbers
		}
		isFreeText := column.Type == record.String || column.Type == record.Binary && o.Style != Sqoop
		if !isFreeText && f.quoter.ignores(printedAlphabet+o.True+o.False) {
			f.quoter = nil
		}
		if i == len(columns)-1 {
			f.end = o.Line
		}
		w.fields[i] = f
	}
	return w
}

// Write adds a row.
func (w *Writer) Write(row []record.Value) error {
	if w.hasLarge(row) {
		return w.writeLarge(row)
	}
	start := len(w.pending)
	done := false
	if w.shortcut != nil {
		w.pending, done = w.shortcut.append(w.pending, row)
	}
	if !done {
		w.writeCarefully(row)
	}
	if len(w.pending) < flushSize {
		return nil
	}
	if len(w.pending)-start > rowsize.TextLimit {
		w.huge.Count(row)
	}
	return w.flush()
}

func (w *Writer) writeCarefully(row []record.Value) {
	for i := range w.fields {
		f := &w.fields[i]
		w.writeField(f, f.print, &row[i])
		w.pending = append(w.pending, f.end...)
	}
}

func (w *Writer) writeField(f *field, printValue printer, v *record.Value) {
	switch {
	case v.IsNull():
		w.pending = append(w.pending, f.null...)
	case f.quoter == nil:
		w.pending = printValue(w.pending, v)
	default:
		w.writeProtected(f, w.textOf(printValue, v))
	}
}

// textOf returns a value's text before it is protected, valid until the next call.
func (w *Writer) textOf(printValue printer, v *record.Value) []byte {
	switch {
	case printValue != nil:
		w.scratch = printValue(w.scratch[:0], v)
	case w.hive != nil && hasHiveDelimiter(v.Bytes):
		w.scratch = slices.Grow(w.scratch[:0], len(v.Bytes))
		w.scratch.replace(w.hive, v.Bytes)
	default:
		return v.Bytes
	}
	return w.scratch
}

func (w *Writer) writeProtected(f *field, text []byte) {
	start := len(w.pending)
	if f.quoter.write(&w.pending, text) {
		*f.ambiguous++
	}
	if string(w.pending[start:]) == f.null {
		*f.lookedNull++
	}
}

func hasHiveDelimiter(text []byte) bool {
	return bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0 || bytes.IndexByte(text, 1) >= 0
}

// Size is the number of bytes of the rows so far.
func (w *Writer) Size() int64 { return w.flushed + int64(len(w.pending)) }

func (w *Writer) flush() error {
	if w.flushed == 0 && bytes.HasPrefix(w.pending, []byte(byteOrderMark)) {
		*w.marked++
	}
	_, err := w.out.Write(w.pending)
	w.flushed = w.Size()
	w.pending = w.pending[:0]
	return err
}

// Close writes the last rows. It leaves the underlying writer open.
func (w *Writer) Close() error { return w.flush() }

// buffer lets a strings.Replacer append without allocating.
type buffer []byte

func (b *buffer) Write(p []byte) (int, error) {
	*b = append(*b, p...)
	return len(p), nil
}

func (b *buffer) WriteString(s string) (int, error) {
	*b = append(*b, s...)
	return len(s), nil
}

func (b *buffer) replace(replacer *strings.Replacer, text []byte) {
	_, _ = replacer.WriteString(b, view(text))
}

// view lends text to a function that does not keep it.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
