package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"sqoop/internal/format/codec"
)

const byteOrderMark = "\ufeff"

// Scanner finds a file's records. Unlike Hadoop's, it leaves a line's end in a field that encloses or escapes it.
type Scanner struct {
	*splitter
	input window
	// raw is the record with its line's end, and body without. A plain one is cut into fields only on demand.
	raw, body []byte
	plain     bool
	records   int64
	// firstLine is where the record starts, and lastLine where the last one ended.
	firstLine, lastLine int64
}

// NewScanner skips a byte order mark, as Hadoop does.
func NewScanner(in io.Reader, o Options) *Scanner {
	return &Scanner{splitter: newSplitter(o), input: window{in: in}}
}

// Scan moves to the next record, or returns io.EOF.
func (s *Scanner) Scan() error {
	s.records++
	s.firstLine = s.lastLine + 1
	if s.records == 1 {
		s.input.fill()
		s.input.unread = bytes.TrimPrefix(s.input.unread, []byte(byteOrderMark))
	}
	for {
		data := s.input.unread
		isLast := s.input.err == io.EOF //nolint:errorlint // a wrapped one is no clean end
		end, next, err := s.find(data, isLast)
		if next > 0 {
			s.raw = data[:next]
			s.body = data[:end]
			s.input.unread = data[next:]
			s.lastLine = s.firstLine
			if !s.plain {
				s.lastLine += int64(strings.Count(view(s.body), s.line))
			}
			return nil
		}
		s.raw = nil
		s.body = nil
		s.plain = true
		switch {
		case errors.Is(err, errUnclosedQuote):
			return s.Errorf("%w; it opens on line %d", err, s.quoteLine())
		case err != nil:
			return s.Errorf("%w", err)
		case s.input.err != nil:
			return s.input.err
		case len(data) >= codec.MaxBlock && s.openedAt >= 0:
			return s.Errorf("%w within the %d MB that a row may take; it opens on line %d",
				errUnclosedQuote, codec.MaxBlock>>20, s.quoteLine())
		case len(data) >= codec.MaxBlock:
			return s.Errorf("%w; unless a value is that large, check --lines-terminated-by", codec.ErrTooLarge)
		}
		s.input.fill()
	}
}

// find returns where data's first record ends and where the next starts. next is 0 if data has no whole record.
func (s *Scanner) find(data []byte, isLast bool) (end, next int, err error) {
	end = strings.Index(view(data), s.line)
	next = end + len(s.line)
	switch {
	case end < 0:
		end = len(data)
		next = 0
		if isLast {
			next = end
		}
	case end > 0 && s.lineEnd(data[end-1:]) == 2 && data[end-1] == '\r':
		end--
	}
	s.plain = s.isPlain(data[:end])
	if s.plain {
		s.openedAt = -1
		return end, next, nil
	}
	// Cutting copies the text. So a long record is first only measured, since a stray quote may have no end.
	if len(data) > flushSize {
		end, next, err = s.cut(data[:flushSize], mayGoOn)
		if next > 0 || err != nil {
			return end, next, err
		}
		_, next, err = s.measure(data, isLast)
		if next == 0 {
			return 0, 0, err
		}
		return s.cut(data[:next], endsInput)
	}
	if isLast {
		return s.cut(data, endsInput)
	}
	return s.cut(data, mayGoOn)
}

// quoteLine is the number of the line with the quote that the unread text leaves open.
func (s *Scanner) quoteLine() int64 {
	return s.firstLine + int64(strings.Count(view(s.input.unread[:s.openedAt]), s.line))
}

// Errorf reports a fault of the current record.
func (s *Scanner) Errorf(format string, args ...any) error {
	return fmt.Errorf("record %d: %w", s.records, fmt.Errorf(format, args...))
}

// Line is the number of the line on which the record starts.
func (s *Scanner) Line() int64 { return s.firstLine }

// Raw is the record as the file has it, with its line's end if it has one. IsEnded tells which.
func (s *Scanner) Raw() []byte { return s.raw }

// Body is the record without its line's end.
func (s *Scanner) Body() []byte { return s.body }

// IsEnded is false only for a file's last record.
func (s *Scanner) IsEnded() bool { return len(s.raw) > len(s.body) }

// IsBlank reports whether the line is empty.
func (s *Scanner) IsBlank() bool { return len(s.body) == 0 }

// IsPlain reports whether the record has no quote or escape, so that every delimiter in Body ends a field.
func (s *Scanner) IsPlain() bool { return s.plain }

// Count is the number of the record's fields.
func (s *Scanner) Count() int {
	if s.plain {
		return strings.Count(view(s.body), s.field) + 1
	}
	return len(s.fields)
}

// Fields returns the record's first fields, which must be no more than Count. They are valid until the next Scan.
func (s *Scanner) Fields(count int) []Field {
	if s.plain {
		s.cutPlain(s.body, count)
	}
	return s.fields[:count]
}
