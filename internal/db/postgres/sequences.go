package postgres

import (
	"context"

	"sqoop/internal/db"
	"sqoop/internal/warning"
)

// sequencesQuery gives each sequence's id and name, whether it fills no column, and how many ids one call may stand for.
const sequencesQuery = `
SELECT s.seqrelid, s.seqrelid::regclass::text, NOT EXISTS (
		SELECT FROM pg_catalog.pg_depend WHERE refclassid = 'pg_catalog.pg_class'::regclass AND refobjid = s.seqrelid AND classid = 'pg_catalog.pg_attrdef'::regclass
	) AND NOT EXISTS (
		SELECT FROM pg_catalog.pg_depend WHERE classid = 'pg_catalog.pg_class'::regclass AND objid = s.seqrelid AND refclassid = classid AND deptype IN ('a', 'i')
	), greatest(s.seqincrement, s.seqcache)
FROM pg_catalog.pg_sequence s ORDER BY 2`

// addOtherSequences adds those from which an application may draw the ids itself, as Hibernate does.
// One that fills no column is there for such use. If the check column has no sequence, any other table's may serve too.
func (c *conn) addOtherSequences(ctx context.Context, request db.WaitRequest, sources map[string]evidence, hasSequence bool) error {
	rows, _, err := db.Rows(ctx, c, sequencesQuery)
	hasWarned := false
	for _, row := range rows {
		id := row[0].String()
		name := row[1].String()
		isFree := row[2].Int == 1
		block := row[3].String()
		switch {
		case isFree && !hasSequence:
			sources[id] = likelyWriter
		case isFree || !hasSequence:
			sources[id] = max(sources[id], possibleWriter)
		}
		if isFree && !hasSequence && block != "1" && !hasWarned {
			hasWarned = true
			request.Log.Warnf(warning.CachedSequence, "No default draws the check column %s from a sequence, and the sequence %s hands out %s ids at a time. "+
				"If the application takes the ids from there, a row may get a low one late and be missed. Use a time as the check column.", request.CheckName, name, block)
		}
	}
	return err
}
