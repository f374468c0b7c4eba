package db

import (
	"bytes"
	"encoding/hex"
	"iter"

	"sqoop/internal/record"
)

// Batch is rows in the text that both COPY and LOAD DATA read: a tab after each field but the last, a newline after that,
// \N for NULL, and a backslash in front of what would be taken for those. Bytes are \\x and hex digits.
type Batch struct {
	Text []byte
	// Ends holds where each row ends in Text, and start where the first begins.
	Ends  []int
	start int
}

// Null is a field that is NULL.
const Null = `\N`

var batchEscapes = [256]byte{'\\': '\\', '\t': 't', '\n': 'n', '\r': 'r'}

// IsEscaped reports whether AppendString writes the byte as two.
func IsEscaped(c byte) bool { return batchEscapes[c] != 0 }

// AppendString adds a field's text.
func AppendString(dst, text []byte) []byte {
	start := 0
	for i, c := range text {
		if escape := batchEscapes[c]; escape != 0 {
			dst = append(append(dst, text[start:i]...), '\\', escape)
			start = i + 1
		}
	}
	return append(dst, text[start:]...)
}

// AppendBinary adds a field's bytes.
func AppendBinary(dst, value []byte) []byte { return hex.AppendEncode(append(dst, `\\x`...), value) }

// Len is the number of rows.
func (b Batch) Len() int { return len(b.Ends) }

// Bytes is the rows' text.
func (b Batch) Bytes() []byte { return b.Text[b.start:b.Ends[len(b.Ends)-1]] }

// Slice returns the rows from low up to high, of which there must be one.
func (b Batch) Slice(low, high int) Batch {
	if low > 0 {
		b.start = b.Ends[low-1]
	}
	b.Ends = b.Ends[low:high]
	return b
}

// EachRow decodes the rows, for a statement that takes values. The row is reused.
func (b Batch) EachRow(columns []TargetColumn, each func(index int, row []record.Value) error) error {
	row := make([]record.Value, len(columns))
	decoded := make([][]byte, len(columns))
	start := b.start
	for index, end := range b.Ends {
		line := b.Text[start:end]
		start = end
		// A row without a backslash has no NULL, no bytes and no escape.
		isPlain := bytes.IndexByte(line, '\\') < 0
		for i := range row {
			size := bytes.IndexByte(line, '\t')
			if size < 0 {
				size = len(line) - 1
			}
			field := line[:size]
			line = line[size+1:]
			switch {
			case isPlain:
			case string(field) == Null:
				row[i].SetNull()
				continue
			case columns[i].Type == record.Binary:
				decoded[i], _ = hex.AppendDecode(decoded[i][:0], field[len(`\\x`):]) // we wrote it
				field = decoded[i]
			case bytes.IndexByte(field, '\\') >= 0:
				decoded[i] = appendUnescaped(decoded[i][:0], field)
				field = decoded[i]
			}
			row[i].SetBytes(field)
		}
		if err := each(index, row); err != nil {
			return err
		}
	}
	return nil
}

// Column gives one field of each row, with the row's index. Bytes come as \x and hex digits. The value is reused.
func (b Batch) Column(column int) iter.Seq2[int, *record.Value] {
	return func(yield func(int, *record.Value) bool) {
		var value record.Value
		var decoded []byte
		start := b.start
		for row, end := range b.Ends {
			line := b.Text[start : end-1]
			start = end
			for range column {
				line = line[bytes.IndexByte(line, '\t')+1:]
			}
			field, _, _ := bytes.Cut(line, []byte("\t"))
			switch {
			case string(field) == Null:
				value.SetNull()
			case bytes.IndexByte(field, '\\') >= 0:
				decoded = appendUnescaped(decoded[:0], field)
				value.SetBytes(decoded)
			default:
				value.SetBytes(field)
			}
			if !yield(row, &value) {
				return
			}
		}
	}
}

func appendUnescaped(dst, field []byte) []byte {
	for i := 0; i < len(field); i++ {
		c := field[i]
		if c == '\\' {
			i++
			c = byte(bytes.IndexByte(batchEscapes[:], field[i]))
		}
		dst = append(dst, c)
	}
	return dst
}
