package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"sqoop/internal/db"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// changeCheck finds the values that the server changed before it sent them, for which it raises no error.
type changeCheck struct {
	*conn
	query  db.Query
	fields []field
	// unmarked lists the columns of text that have had no question mark yet, and marked those that have.
	unmarked, marked []int
	// instants counts the values of each TIMESTAMP column that is converted from the URL's zone.
	instants map[int]*int64
	// isWarningFree is set if the result's last packet has shown that there is no warning to ask for.
	isWarningFree bool
}

func (c *conn) newChangeCheck(query db.Query, fields []field) *changeCheck {
	check := &changeCheck{conn: c, query: query, fields: fields, instants: map[int]*int64{}}
	if query.LossCounter == nil {
		return check
	}
	for i, f := range fields {
		if f.Type == record.String {
			check.unmarked = append(check.unmarked, i)
		}
	}
	return check
}

// watch returns adjust, which may be nil, with a count of the column's instants.
func (k *changeCheck) watch(column int, adjust record.Converter) record.Converter {
	if k.query.LossCounter == nil || k.fields[column].Type != record.Instant || k.query.WantsText(column) || adjust == nil {
		return adjust
	}
	count := new(int64)
	k.instants[column] = count
	return func(v *record.Value) error {
		*count++
		return adjust(v)
	}
}

// see notes the columns in which the server may have put a question mark for a character.
func (k *changeCheck) see(row []record.Value) {
	for at := len(k.unmarked) - 1; at >= 0; at-- {
		if v := &row[k.unmarked[at]]; v.Form == record.FormBytes && hasMark(v.Bytes) {
			k.marked = append(k.marked, k.unmarked[at])
			k.unmarked = slices.Delete(k.unmarked, at, at+1)
		}
	}
}

// finish must directly follow the query, whose warnings the next statement clears.
func (k *changeCheck) finish(ctx context.Context) error {
	if k.query.LossCounter == nil {
		return nil
	}
	if !k.isWarningFree {
		if err := k.countWarnings(ctx, k.query.LossCounter); err != nil {
			return err
		}
	}
	if err := k.countUnmapped(ctx); err != nil {
		return err
	}
	return k.countShifted(ctx)
}

// statementWarnings concern how a statement is written or planned, and not its values.
var statementWarnings = []int64{
	1287, 1681, 3719, 3720, 3778, 4079, 4095, // deprecated syntax and character sets
	1592,       // the binary log's format
	1739, 3170, // an index that can't be used
	1064, 3126, 3128, // an optimizer hint that is ignored
}

var unlistedWarnings = record.Loss{
	Kind:   warning.ServerWarning,
	What:   "The server may have cut or changed values, since it gave more warnings than it lists",
	Remedy: "raise its max_error_count to see them",
}

// countWarnings notes those of the last statement.
func (c *conn) countWarnings(ctx context.Context, losses *record.LossCounter) error {
	warnings, unlisted, err := c.lastWarnings(ctx)
	isReported := false
	for _, w := range warnings {
		if w.isNote || slices.Contains(statementWarnings, w.number) {
			continue
		}
		isReported = true
		losses.Note(record.Loss{
			Kind:   warning.ServerWarning,
			What:   fmt.Sprintf("The server may have cut or changed values, since it gave warning %d", w.number),
			Remedy: "run the query in its client, and see SHOW WARNINGS",
		}, fmt.Sprintf("%.200s", w.message))
	}
	if unlisted > 0 && !isReported {
		losses.Note(unlistedWarnings, fmt.Sprintf("%d more", unlisted))
	}
	return err
}

var (
	unmappedCharacter = record.Loss{
		Kind:   warning.UnmappedCharacter,
		What:   "held a character that the server could not convert, and sent as a question mark or U+FFFD",
		Remedy: "CAST(column AS BINARY) in a --query keeps its bytes",
	}
	uncheckedMarks = record.Loss{
		Kind:   warning.UnmappedCharacter,
		What:   "A question mark may stand for a character that the server could not convert, and the query can't be checked as a subquery",
		Remedy: "give its columns short and distinct names, and leave out options such as SQL_NO_CACHE",
	}
)

// wholeCharsets are those of which Unicode has every character.
var wholeCharsets = []string{"utf8mb4", "utf8mb3", "utf8", "utf16", "utf16le", "utf32", "ucs2", "latin1", "binary"}

// countUnmapped reads the rows again, but only if a column in another character set has sent a question mark.
func (k *changeCheck) countUnmapped(ctx context.Context) error {
	if len(k.marked) == 0 || k.resultCharset == "binary" {
		return nil
	}
	slices.Sort(k.marked)
	from := " FROM (" + k.query.SQL + "\n) t1"
	var selected []string
	for _, column := range k.marked {
		selected = append(selected, "CHARSET(MAX("+k.Quote(k.fields[column].Name)+"))")
	}
	charsets, err := db.Row(ctx, k.conn, "SELECT "+strings.Join(selected, ", ")+from+" WHERE 1 = 0")
	if err != nil {
		if !k.Alive() || ctx.Err() != nil {
			return err
		}
		return k.noteUnchecked(ctx)
	}

	var suspects, sums []string
	for i, column := range k.marked {
		charset := charsets[i].String()
		if k.resultCharset == unicodeCharset && slices.Contains(wholeCharsets, charset) || charset == k.resultCharset {
			continue
		}
		stored := k.Quote(k.fields[column].Name)
		sent := "CONVERT(" + stored + " USING " + k.Quote(k.resultCharset) + ")"
		suspects = append(suspects, k.fields[column].Name)
		isChanged := questionMarksIn(sent) + " > " + questionMarksIn(stored)
		// GB 18030 has a U+FFFD of its own.
		if k.resultCharset == unicodeCharset && charset != "gb18030" {
			isChanged += fmt.Sprintf(" OR LOCATE(X'%X', CAST(%s AS BINARY)) > 0", replacement, sent)
		}
		sums = append(sums, "COUNT(CASE WHEN "+isChanged+" THEN 1 END)")
	}
	if len(suspects) == 0 {
		return nil
	}
	counts, err := db.Row(ctx, k.conn, "SELECT "+strings.Join(sums, ", ")+from)
	if err != nil {
		return fmt.Errorf("cannot check the question marks in %s: %w", strings.Join(suspects, ", "), err)
	}
	for i, name := range suspects {
		*k.query.LossCounter.Counter(name, unmappedCharacter), _ = counts[i].Int64()
	}
	return nil
}

// noteUnchecked is for a query that can't be a subquery. It is in doubt only if it may read a column in another character set.
func (k *changeCheck) noteUnchecked(ctx context.Context) error {
	tables, err := k.otherCharsets.tablesFor(ctx, k.conn, k.query.SQL)
	if slices.ContainsFunc(tables, func(table string) bool { return holdsName(k.query.SQL, table) }) {
		k.query.LossCounter.Note(uncheckedMarks, k.fields[k.marked[0]].Name)
	}
	return err
}

// charsetCache remembers which tables have a column that is in none of the wholeCharsets.
// Every part of an import has the same question, and information_schema is slow to answer it.
type charsetCache struct {
	// mu is held during a query, so that parts that end together ask once.
	mu        sync.Mutex
	databases []string
	bySchemas map[string][]string
}

// tablesFor returns those in the schemas that sql may read.
func (cache *charsetCache) tablesFor(ctx context.Context, c *conn, sql string) ([]string, error) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.bySchemas == nil {
		databases, err := c.Databases(ctx)
		if err != nil {
			return nil, err
		}
		cache.databases = databases
		cache.bySchemas = map[string][]string{}
	}
	schemas := c.schemasAmong(cache.databases, sql)
	if tables, isKnown := cache.bySchemas[schemas]; isKnown {
		return tables, nil
	}
	tables, err := db.FirstColumn(db.Rows(ctx, c, "SELECT DISTINCT table_name FROM information_schema.columns "+
		"WHERE table_schema IN ("+schemas+") AND character_set_name NOT IN ('"+strings.Join(wholeCharsets, "', '")+"')"))
	if err != nil {
		return nil, err
	}
	cache.bySchemas[schemas] = tables
	return tables, nil
}

func questionMarksIn(text string) string {
	return fmt.Sprintf("CHAR_LENGTH(%[1]s) - CHAR_LENGTH(REPLACE(%[1]s, '?', ''))", text)
}

// countShifted compares the URL's zone with the session's, in both seasons.
func (k *changeCheck) countShifted(ctx context.Context) error {
	if len(k.instants) == 0 {
		return nil
	}
	now := time.Now()
	moments := []time.Time{now, now.AddDate(0, -4, 0), now.AddDate(0, -8, 0)}
	var selected []string
	for _, moment := range moments {
		selected = append(selected, fmt.Sprintf("CAST(FROM_UNIXTIME(%d) AS CHAR)", moment.Unix()))
	}
	shown, err := db.Row(ctx, k.conn, "SELECT "+strings.Join(selected, ", "))
	if err != nil {
		return err
	}
	isSame := true
	for i, moment := range moments {
		isSame = isSame && strings.HasPrefix(shown[i].String(), moment.In(k.zone).Format(time.DateTime))
	}
	if isSame {
		return nil
	}
	shifted := record.Loss{
		Kind: warning.ServerTimeZone,
		What: fmt.Sprintf("counted as times in %s, which the URL's serverTimezone names, though the session shows another zone's", k.zone),
		Remedy: "add preserveInstants=false to the URL for the session's times, as Connector/J 5.1 gave them, " +
			"or forceConnectionTimeZoneToSession=true for the true instants",
	}
	for column, f := range k.fields {
		if count := k.instants[column]; count != nil {
			*k.query.LossCounter.Counter(f.Name, shifted) = *count
		}
	}
	return nil
}
