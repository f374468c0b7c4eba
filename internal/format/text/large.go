package text

import (
	"slices"

	"sqoop/internal/format/codec"
	"sqoop/internal/format/rowsize"
	"sqoop/internal/record"
)

// A row with a large value is written a piece at a time. Whole, its text would take up to three times the row's memory.

func isLarge(v *record.Value) bool {
	return len(v.Bytes) >= codec.LargeValue && v.Form == record.FormBytes
}

func (w *Writer) hasLarge(row []record.Value) bool {
	for _, column := range w.unbounded {
		if isLarge(&row[column]) {
			return true
		}
	}
	return false
}

func (w *Writer) writeLarge(row []record.Value) error {
	start := w.Size()
	out := &pieceWriter{writer: w}
	alphabet := w.binaryForm.alphabet
	for i := range w.fields {
		f := &w.fields[i]
		v := &row[i]
		switch {
		case !isLarge(v) || f.quoter == nil && !f.isBinary:
			w.writeField(f, f.countingPrint, v)
		case f.isBinary && alphabet != "" && (f.quoter == nil || f.quoter.isPlain([]byte(alphabet))):
			out.writeBinary(f, v.Bytes)
		case f.isBinary && alphabet == "":
			out.writeProtected(f, v.Bytes)
		default:
			out.writeProtected(f, w.textOf(f.countingPrint, v))
		}
		_, _ = out.WriteString(f.end)
	}
	if w.Size()-start > rowsize.TextLimit {
		w.huge.Count(row)
	}
	return out.err
}

// pieceWriter adds to the Writer's pending bytes, and flushes them whenever they are enough. It keeps the first error.
type pieceWriter struct {
	writer *Writer
	err    error
}

func (p *pieceWriter) Write(text []byte) (int, error) { return p.WriteString(view(text)) }

func (p *pieceWriter) WriteString(text string) (int, error) {
	w := p.writer
	for rest := text; len(rest) > 0 && p.err == nil; {
		n := min(len(rest), flushSize)
		w.pending = append(w.pending, rest[:n]...)
		rest = rest[n:]
		if len(w.pending) >= flushSize {
			p.err = w.flush()
		}
	}
	return len(text), p.err
}

// writeProtected does not compare the text with NULL's, which is never so long.
func (p *pieceWriter) writeProtected(f *field, text []byte) {
	protection := f.quoter.protectionOf(text)
	if protection.isAmbiguous {
		*f.ambiguous++
	}
	if protection.encloses {
		_, _ = p.WriteString(f.quoter.quote)
	}
	if protection.escapes {
		_, _ = f.quoter.escapes.WriteString(p, view(text))
	} else {
		_, _ = p.Write(text)
	}
	if protection.encloses {
		_, _ = p.WriteString(f.quoter.quote)
	}
}

// writeBinary is for bytes whose printed form needs no escapes.
func (p *pieceWriter) writeBinary(f *field, value []byte) {
	// Base64 pads a piece that is no multiple of three.
	const pieceSize = 3 * 16 << 10
	w := p.writer
	quote := ""
	if f.quoter != nil && f.quoter.always {
		quote = f.quoter.quote
	}
	_, _ = p.WriteString(quote)
	gap := ""
	for piece := range slices.Chunk(value, pieceSize) {
		w.scratch = f.print(append(w.scratch[:0], gap...), &record.Value{Form: record.FormBytes, Bytes: piece})
		_, _ = p.Write(w.scratch)
		gap = w.binaryForm.gap
	}
	_, _ = p.WriteString(quote)
}

// binaryForm describes the text that a style makes of bytes.
type binaryForm struct {
	// alphabet is empty where the bytes are written as they are. gap stands between the texts of two runs of bytes.
	alphabet, gap string
}

var binaryForms = map[Style]binaryForm{
	Sqoop: {alphabet: "0123456789abcdef ", gap: " "},
	Hive:  {alphabet: "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="},
}
