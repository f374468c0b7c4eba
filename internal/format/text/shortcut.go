package text

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"sqoop/internal/record"
)

// shortcut writes a row on the guess that no string in it needs protection, and then checks the whole line at once.
// Counting a line's delimiters with vector instructions costs far less than looking at each string.
type shortcut struct {
	steps []step
	// census is how often each special byte occurs in a line whose strings hold none.
	census []headcount
	days   *dayCache
}

type headcount struct {
	mark  []byte
	count int
}

// stepKind picks out the types that are worth printing without a call.
type stepKind uint8

const (
	viaPrinter stepKind = iota
	number
	stringField
	date
	timestamp
)

type step struct {
	kind  stepKind
	end   byte
	null  string
	print printer
}

// newShortcut returns nil unless a row of plain strings is written with no protection at all.
func newShortcut(fields []field, columns []record.Column, o Options) *shortcut {
	q := newQuoter(o, false)
	if q.always || o.Style == CSV && o.NullString != o.NullNonString || len(o.Field) != 1 || len(o.Line) != 1 {
		return nil
	}
	s := &shortcut{steps: make([]step, len(fields))}
	for i, f := range fields {
		s.steps[i] = step{end: f.end[0], null: f.null, print: f.print}
		t := columns[i].Type
		switch {
		case t == record.String:
			s.steps[i].kind = stringField
		case f.quoter != nil:
			return nil
		case t.IsInteger(), t == record.Decimal && !o.ScientificDecimals:
			s.steps[i].kind = number
		case t == record.Date:
			s.steps[i].kind = date
			s.days = new(dayCache)
		case t == record.Timestamp && (o.Style == Sqoop || o.Style == Hive):
			s.steps[i].kind = timestamp
			s.days = new(dayCache)
		}
	}
	if !slices.ContainsFunc(s.steps, func(s step) bool { return s.kind == stringField }) {
		return s
	}
	expected := map[byte]int{o.Field[0]: len(fields) - 1, o.Line[0]: 1}
	for c, special := range q.special {
		if special || o.ReplaceHiveDelimiters && hasHiveDelimiter([]byte{byte(c)}) {
			s.census = append(s.census, headcount{mark: []byte{byte(c)}, count: expected[byte(c)]})
		}
	}
	return s
}

// append leaves dst as it was if the guess was wrong. Either way, the printers have counted the row's losses.
func (s *shortcut) append(dst []byte, row []record.Value) ([]byte, bool) {
	start := len(dst)
	steps := s.steps
	ok := true
	row = row[:len(steps)]
	for i := range steps {
		step := &steps[i]
		v := &row[i]
		kind := step.kind
		switch {
		case kind == number && v.Form == record.FormInt:
			dst = record.AppendInt(dst, v.Int)
		case kind == number && v.Form == record.FormBytes:
			dst = append(dst, v.Bytes...)
		case v.Form == record.FormNull:
			dst = append(dst, step.null...)
		case kind == stringField:
			dst = append(dst, v.Bytes...)
			ok = ok && string(v.Bytes) != step.null
		case kind == date && v.Form == record.FormInt:
			dst = s.days.append(dst, v.Int)
		case kind == timestamp && v.Form == record.FormInt:
			dst = s.days.appendTimestamp(dst, v.Int)
		default:
			dst = step.print(dst, v)
		}
		dst = append(dst, step.end)
	}
	for _, expected := range s.census {
		ok = ok && bytes.Count(dst[start:], expected.mark) == expected.count
	}
	if !ok {
		return dst[:start], false
	}
	return dst, true
}

// dayCache keeps the text of recent days. A table's dates mostly lie within the eleven years that it spans.
type dayCache [4096]struct {
	head uint64
	day  int32
	tail uint16
}

// The days whose text has ten characters, from 0001-01-01 to 9999-12-31.
const firstDay, lastDay = -719162, 2932896

func (c *dayCache) append(dst []byte, day int64) []byte {
	entry := &c[uint64(day)%uint64(len(c))]
	if int64(entry.day) == day && entry.head != 0 {
		return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint64(dst, entry.head), entry.tail)
	}
	start := len(dst)
	dst = record.DateTime{Wall: day * record.SecondsPerDay}.Append(dst, record.Date)
	if day >= firstDay && day <= lastDay {
		entry.day = int32(day)
		entry.head = binary.LittleEndian.Uint64(dst[start:])
		entry.tail = binary.LittleEndian.Uint16(dst[start+8:])
	}
	return dst
}

func (c *dayCache) appendTimestamp(dst []byte, micros int64) []byte {
	day, ofDay := record.FloorDivide(micros, record.SecondsPerDay*1e6)
	if day < firstDay {
		return printTimestamp(dst, &record.Value{Form: record.FormInt, Int: micros})
	}
	dst = record.AppendTime(append(c.append(dst, day), ' '), time.Duration(ofDay)*time.Microsecond)
	if ofDay%1e6 == 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}
