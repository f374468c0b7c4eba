package hive

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"sqoop/internal/format"
	"sqoop/internal/hadoop/hms"
	"sqoop/internal/record"
)

// ErrUnknownOutcome marks a failure after which the table may have the rows.
var ErrUnknownOutcome = errors.New("the INSERT may have committed")

// insert has HiveServer2 copy the staged rows into the table. The INSERT reads them through a temporary table, which ends
// with the session.
func (l *Load) insert(ctx context.Context, table *hms.Table, d Delivery) error {
	if err := d.Staging.Verify(d.Files[""]); err != nil {
		return err
	}
	if err := l.warnOfRewriting(ctx, table, d); err != nil {
		return err
	}
	staged := &hms.Table{
		Name:       hms.Name{Database: l.name.Database, Table: "sqoop_" + strings.ToLower(rand.Text())},
		Storage:    l.readerTable.Storage,
		IsExternal: true,
	}
	staged.Location = d.Staging.Scratch().String()
	if _, err := l.server.Run(ctx, staged.DDL(true), nil); err != nil {
		return fmt.Errorf("cannot make a table of the staged files in %s: %w", staged.Location, err)
	}
	verb := "INTO"
	if l.replacesFiles(d) {
		verb = "OVERWRITE"
	}
	statement := "INSERT " + verb + " TABLE " + table.SQL() + table.PartitionClause(l.staticValues) +
		" SELECT " + l.selectList + " FROM " + staged.SQL()
	l.Log.Debugf("%s", statement)
	_, err := l.server.Run(ctx, statement, l.insertSettings(table))
	if errors.Is(err, hms.ErrUnreachable) || err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w; %w, so check %s before you run again", err, ErrUnknownOutcome, l.name)
	}
	return err
}

// insertSettings returns the settings of Hive that the INSERT needs.
func (l *Load) insertSettings(table *hms.Table) map[string]string {
	settings := map[string]string{}
	if len(table.PartitionKeys) > len(l.staticValues) {
		settings["hive.exec.dynamic.partition"] = "true"
		settings["hive.exec.dynamic.partition.mode"] = "nonstrict"
	}
	// Hive's vectorized readers fail at a nested column that a Parquet file lacks, and garble binary values in escaped text.
	hasNested := hasType(l.readerTable.Columns, "")
	hasBinaryText := kindOf(l.readerTable.Format) == format.Text && hasType(l.readerTable.Columns, record.Binary)
	if hasNested || hasBinaryText {
		settings["hive.vectorized.execution.enabled"] = "false"
	}
	return settings
}
