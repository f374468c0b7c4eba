package export

import (
	"context"
	"fmt"
	"io"

	"sqoop/internal/db"
	"sqoop/internal/format/field"
	"sqoop/internal/record"
)

// batchBytes keeps an INSERT of a batch under MySQL's smallest usual packet limit.
const batchBytes = 1 << 20

// batch is rows with where they came from.
type batch struct {
	db.Batch
	spans spans
	lines []int64
}

func (b *batch) place(row int) string {
	before := int64(0)
	for _, s := range b.spans {
		before += s.rows
		if int64(row) < before {
			return fmt.Sprintf("%s:%d", s.input, b.lines[row])
		}
	}
	return ""
}

// reader fills batches from one input after another.
type reader struct {
	*run
	plan   *plan
	full   chan<- *batch
	spare  <-chan *batch
	batch  *batch
	losses record.LossCounter
}

func (r *reader) read(ctx context.Context, in input) error {
	rows, err := in.open(ctx, r.plan, &r.losses)
	if err != nil {
		return err
	}
	defer rows.close()
	name := in.String()
	null := record.Value{}
	var appenders []appender
	for count := int64(0); ; count++ {
		row, err := rows.next()
		if err == io.EOF { //nolint:errorlint // a wrapped one is no clean end
			return nil
		}
		if appenders == nil && err == nil {
			appenders, err = r.newAppenders(rows)
		}
		if err != nil {
			return rows.explain(name, err)
		}
		b := r.current(name, count, rows.line())
		text := b.Text
		for i, appendValue := range appenders {
			v := &null
			if place := rows.places[i]; place >= 0 {
				v = &row[place]
			}
			if v.IsNull() {
				text = append(text, db.Null...)
			} else if text, err = appendValue(text, v); err != nil {
				return rows.explain(name, err)
			}
			text = append(text, '\t')
		}
		text[len(text)-1] = '\n'
		b.Text = text
		b.Ends = append(b.Ends, len(text))
		if len(text) >= batchBytes || int64(b.Len()) == r.batchRows {
			if err := r.send(ctx); err != nil {
				return err
			}
		}
	}
}

func (r *reader) newAppenders(rows *rows) (appenders []appender, err error) {
	for i, to := range r.plan.Columns {
		c := &converter{
			to:         to,
			from:       record.Column{Type: record.String},
			local:      r.Zone,
			shown:      rows.zone,
			zeros:      r.losses.Counter(to.Name, replacedZero),
			lost:       r.losses.Counter(to.Name, db.LostDigits),
			references: r.losses.Counter(to.Name, externalLob),
		}
		calendar := field.Gregorian
		if place := rows.places[i]; place >= 0 {
			c.from = rows.columns[place]
			if rows.fields != nil {
				calendar = rows.fields[place].Calendar
			}
		}
		c.clocks = newClocks(calendar, to, r.Zone, &r.losses)
		appendValue := c.appender()
		if appendValue == nil {
			return nil, fmt.Errorf("its field %s is %s, which can't go into the %s column %s", c.from.Name, c.from.Type, to.SQLType, to.Name)
		}
		appenders = append(appenders, appendValue)
	}
	return appenders, nil
}

// current returns the batch that the next row goes into, and notes that row's place.
func (r *reader) current(input string, count, line int64) *batch {
	if r.batch == nil {
		select {
		case b := <-r.spare:
			b.Text = b.Text[:0]
			b.Ends = b.Ends[:0]
			b.spans = b.spans[:0]
			b.lines = b.lines[:0]
			r.batch = b
		default:
			r.batch = &batch{}
		}
	}
	b := r.batch
	if len(b.spans) == 0 || count == 0 {
		b.spans = append(b.spans, span{input: input, start: count, firstLine: line})
	}
	last := &b.spans[len(b.spans)-1]
	last.rows = last.rows + 1
	last.lastLine = line
	b.lines = append(b.lines, line)
	return b
}

func (r *reader) send(ctx context.Context) error {
	if r.batch == nil {
		return nil
	}
	if err := r.checkLosses(); err != nil {
		return err
	}
	select {
	case r.full <- r.batch:
		r.batch = nil
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
