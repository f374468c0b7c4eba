package mysql

import (
	"database/sql/driver"

	"sqoop/internal/db"
	"sqoop/internal/record"
)

// result hands on the rows of one query.
type result struct {
	*conn
	query     db.Query
	fields    []field
	adjusters []adjuster
	changes   *changeCheck
	row       []record.Value
	each      func([]record.Value) error
}

// adjuster changes the values of one column that are not NULL.
type adjuster struct {
	column int
	adjust record.Converter
	// skipsNumbers spares a date that was decoded as a number the call.
	skipsNumbers bool
}

func (c *conn) newResult(query db.Query, fields []field, each func([]record.Value) error) *result {
	r := &result{
		conn:    c,
		query:   query,
		fields:  fields,
		changes: c.newChangeCheck(query, fields),
		row:     make([]record.Value, len(fields)),
		each:    each,
	}
	for i, f := range fields {
		if adjust := r.changes.watch(i, c.newAdjuster(f, query, i)); adjust != nil {
			r.adjusters = append(r.adjusters, adjuster{column: i, adjust: adjust, skipsNumbers: f.Type.IsDated()})
		}
	}
	return r
}

// read returns either the driver's error, which is io.EOF at the end, or one from our side.
func (r *result) read(rows driver.Rows) (readErr, ownErr error) {
	// A statement without columns has sent all that it will.
	if r.tap != nil && len(r.fields) > 0 {
		if err := r.readFromTap(); err != nil {
			return nil, err
		}
	}
	return r.readFromDriver(rows)
}

// takesNumber reports whether a dated column's values may be numbers. An instant is still to be moved from the URL's zone.
func (r *result) takesNumber(column int) bool {
	return r.query.Columns != nil && !r.query.WantsText(column) && r.fields[column].Type != record.Instant
}

// readFromTap leaves the end of the result to the driver, and all of it if a column's type is unknown.
func (r *result) readFromTap() error {
	decoder := newRowDecoder(r.fields, r.takesNumber)
	if decoder == nil {
		return nil
	}
	defer r.tap.freeLarge()
	leastSize := decoder.leastSize
	for {
		packet := r.tap.nextRow(leastSize)
		if packet == nil {
			// A proxy may not pass the count of warnings on.
			r.changes.isWarningFree = !r.isPooled && r.tap.endsWithoutWarnings()
			return nil
		}
		if err := decoder.decode(r.row, packet); err != nil {
			return err
		}
		if err := r.deliver(); err != nil {
			return err
		}
	}
}

func (r *result) readFromDriver(rows driver.Rows) (readErr, ownErr error) {
	received := make([]driver.Value, len(r.fields))
	for {
		if err := rows.Next(received); err != nil {
			return err, nil
		}
		for i, value := range received {
			v := &r.row[i]
			switch value := value.(type) {
			case []byte:
				v.SetBytes(value)
			case int64:
				v.SetInt(value)
			case float64:
				v.SetFloat(value)
			case float32:
				v.SetFloat(float64(value))
			case nil:
				v.SetNull()
			default:
				return nil, r.fields[i].Errorf("the driver returned a %T", value)
			}
		}
		if err := r.deliver(); err != nil {
			return nil, err
		}
	}
}

func (r *result) deliver() error {
	for _, a := range r.adjusters {
		v := &r.row[a.column]
		if v.IsNull() || a.skipsNumbers && v.Form != record.FormBytes {
			continue
		}
		if err := a.adjust(v); err != nil {
			return err
		}
	}
	r.changes.see(r.row)
	return r.each(r.row)
}
