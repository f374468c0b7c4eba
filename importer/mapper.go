package importer

import (
	"context"
	"fmt"
	"time"

	"sqoop/hive"
	"sqoop/internal/commit"
	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/throttle"
)

// progressRows is how often a mapper reports. It is a power of two, so that the test is a mask.
const progressRows = 1 << 12

// part is what a mapper wrote.
type part struct {
	rows   int64
	files  staged
	losses record.LossCounter
	took   time.Duration
	// cellBytes went to HBase.
	cellBytes int64
}

func (p *part) bytes() (total int64) {
	for _, file := range p.files.all() {
		total += file.Size
	}
	return total + p.cellBytes
}

func sum(parts []*part) *part {
	total := &part{files: staged{}}
	for _, p := range parts {
		total.rows = total.rows + p.rows
		total.cellBytes = total.cellBytes + p.cellBytes
		for partition, files := range p.files {
			total.files[partition] = append(total.files[partition], files...)
		}
		total.losses.Add(&p.losses)
	}
	return total
}

func (p *plan) fileName(number int) string {
	return fmt.Sprintf("%s-m-%05d%s", p.baseName, number, p.format.Extension())
}

// outlet is where mappers put their rows.
type outlet interface {
	write(ctx context.Context, m *mapper, conn db.Conn) error
}

// mapper writes one entry of a plan.
type mapper struct {
	*plan
	index    int
	outlet   outlet
	progress func(rows int64, done bool)
	throttle *throttle.Throttle

	part *part
	// abandoned are the files of failed attempts.
	abandoned []commit.File
}

func (m *mapper) sql() string { return m.statement.with(m.predicates[m.index]) }

// attempt writes the part from its start, in place of anything that an earlier attempt left.
func (m *mapper) attempt(ctx context.Context, conn db.Conn) error {
	if m.part != nil {
		m.abandoned = append(m.abandoned, m.part.files.all()...)
	}
	m.part = &part{files: staged{}}
	m.progress(0, false)
	if err := m.outlet.write(ctx, m, conn); err != nil {
		return err
	}
	m.progress(m.part.rows, true)
	return nil
}

// read hands each row, as its file is to have it, to write.
func (m *mapper) read(ctx context.Context, conn db.Conn, write func(partition []byte, row []record.Value) error) error {
	type conversion struct {
		column  int
		convert record.Converter
	}
	var conversions []conversion
	for i, column := range m.columns {
		if to := m.mapped[i].Type; to != column.Type && !m.asText[i] {
			conversions = append(conversions, conversion{i, record.NewConverter(column, to, m.format.Zone, &m.part.losses)})
		}
	}
	var arranger *hive.Arranger
	if m.layout != nil {
		arranger = m.layout.NewArranger(&m.part.losses)
	}
	query := db.Query{SQL: m.sql(), Columns: m.columns, AsText: m.asText, LossCounter: &m.part.losses}
	_, err := conn.Read(ctx, query, func(row []record.Value) error {
		for _, c := range conversions {
			if v := &row[c.column]; !v.IsNull() {
				if err := c.convert(v); err != nil {
					return err
				}
			}
		}
		m.part.rows++
		if m.part.rows%progressRows == 0 {
			m.progress(m.part.rows, false)
		}
		if m.throttle != nil && m.part.rows%m.throttle.Step() == 0 {
			m.progress(m.part.rows, false)
			if err := m.throttle.Wait(ctx, m.throttle.Step()); err != nil {
				return err
			}
		}
		if arranger == nil {
			return write(nil, row)
		}
		row, partition, err := arranger.Arrange(row)
		if err != nil {
			return err
		}
		return write(partition, row)
	})
	if err == nil && m.throttle != nil {
		err = m.throttle.Wait(ctx, m.part.rows%m.throttle.Step())
	}
	return err
}
