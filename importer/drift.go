package importer

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"sqoop/internal/db"
	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/record"
	"sqoop/internal/warning"
)

// layout is what a job remembers of its files. It is a stored format.
type layout struct {
	Format format.Kind `json:"format"`
	// Sources are the columns, and Fields what the files store them as.
	Sources []record.Column `json:"sources"`
	Fields  []record.Column `json:"fields"`
	// Delimiters are those of text. Zone is the local one's offsets in January and July, which Sqoop's times depend on.
	Delimiters string `json:"delimiters,omitempty"`
	Zone       string `json:"zone,omitempty"`
}

func (r *run) layoutOf(spec format.Spec) layout {
	l := layout{Format: spec.Kind, Sources: r.record(spec).Columns, Fields: spec.Columns()}
	if t := spec.Text; spec.Kind == format.Text {
		l.Delimiters = fmt.Sprintf("%q", []string{t.Field, t.Line, t.Quote, t.Escape})
	}
	offsetIn := func(month time.Month) string {
		return time.Date(time.Now().Year(), month, 1, 0, 0, 0, 0, spec.Zone).Format("-07:00")
	}
	l.Zone = offsetIn(time.January) + "/" + offsetIn(time.July)
	return l
}

// zoneChange names the columns whose stored values would shift. Among a merge's keys, that would duplicate every row.
func (before layout) zoneChange(now layout, keys []string) (change string, isBreaking bool) {
	var shifted []record.Column
	for i, source := range now.Sources {
		isMillis := now.Format == format.Sequence || now.Fields[i].Type == record.BigInt
		isWall := source.Type == record.Date || source.Type == record.Time || source.Type == record.Timestamp
		if isMillis && isWall || now.Format == format.Text && source.Type == record.Instant {
			shifted = append(shifted, source)
		}
	}
	if before.Zone == "" || before.Zone == now.Zone || len(shifted) == 0 {
		return "", false
	}
	return fmt.Sprintf("the local time zone was %s and is %s, which shifts %s; check TZ", before.Zone, now.Zone, strings.Join(record.Names(shifted), ", ")),
		slices.ContainsFunc(keys, func(key string) bool { return record.Find(shifted, key) >= 0 })
}

// compareColumns refuses a change that old and new files can't share, and returns the layout to remember and the new columns.
func (r *run) compareColumns(remembered []byte, spec format.Spec) (encoded []byte, added []string, err error) {
	now := r.layoutOf(spec)
	encoded, err = json.Marshal(now)
	if err != nil || len(remembered) == 0 {
		return encoded, nil, err
	}
	var before layout
	remedy := fmt.Sprintf("If that is meant, bring the old data into line, or move it away and run 'sqoop job --set-last-value %s null'; "+
		"then run 'sqoop job --accept-columns %[1]s'", r.Job.Name)
	if err := json.Unmarshal(remembered, &before); err != nil || len(before.Sources) != len(before.Fields) {
		return nil, nil, fmt.Errorf("the job's record of its columns is damaged. %s", remedy)
	}
	if before.Format == cellsFormat {
		return encoded, nil, nil // overrides have sent every run so far to HBase
	}
	shared, breaking := before.changesTo(now)
	if change, isBreaking := before.zoneChange(now, r.MergeKey); isBreaking {
		breaking = append(breaking, change)
	} else if change != "" {
		r.log.Warnf(warning.FilesDiffer, "The new files will differ from the job's earlier ones: %s.", change)
	}
	if len(breaking) > 0 {
		return nil, nil, fmt.Errorf("the new files would not fit the job's earlier ones: %s. %s", strings.Join(breaking, "; "), remedy)
	}
	if len(shared) > 0 {
		r.log.Warnf(warning.ColumnsChanged, "The columns have changed: %s. The earlier files stay as they are. Change any table over them to match.", strings.Join(shared, "; "))
	}
	return encoded, before.lacks(now.Sources), nil
}

// cellsFormat is the Format in the layout of a job into HBase.
const cellsFormat = "hbase"

// compareCells is compareColumns for HBase, where each row has its own columns, so that no change is refused.
func compareCells(remembered []byte, columns []record.Column) (encoded []byte, added []string, err error) {
	if len(remembered) > 0 {
		var before layout
		if err := json.Unmarshal(remembered, &before); err != nil {
			return nil, nil, fmt.Errorf("the job's record of its columns is damaged: %w", err)
		}
		if before.Format != cellsFormat {
			return remembered, nil, nil // an override has sent a job of files here
		}
		added = before.lacks(columns)
	}
	encoded, err = json.Marshal(layout{Format: cellsFormat, Sources: columns, Fields: columns})
	return encoded, added, err
}

func (before layout) lacks(columns []record.Column) (names []string) {
	for _, name := range record.Names(columns) {
		if !slices.Contains(record.Names(before.Sources), name) {
			names = append(names, name)
		}
	}
	return names
}

// reviewMergedColumns is for a run without a record of the earlier columns, where only the merge finds the new ones.
func (j *journal) reviewMergedColumns(ctx context.Context, added []string) error {
	if j.Incremental == "" || len(j.addedColumns) > 0 || len(added) == 0 {
		return nil
	}
	conn, err := j.source.Connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	j.addedColumns = added
	return j.countStaleRows(ctx, conn, j.whole)
}

// countStaleRows is for a column that was added with a default, or filled since. That changes no row's check column.
func (j *journal) countStaleRows(ctx context.Context, conn db.Conn, s *selection) error {
	var filled []string
	for _, name := range j.addedColumns {
		if i := record.Find(s.columns, name); i >= 0 {
			filled = append(filled, j.source.Quote(s.columns[i].Name)+" IS NOT NULL")
		}
	}
	if len(filled) == 0 {
		return nil
	}
	old, err := j.selectRange(ctx, conn, s, mark{}, j.span.from)
	if err != nil {
		return err
	}
	stale, err := count(ctx, conn, "SELECT COUNT(*) "+old.from("")+" AND ("+strings.Join(filled, " OR ")+")")
	if stale == 0 {
		return err
	}
	j.log.Warnf(warning.OldRowsDiffer, "The old rows now differ from the source: %s a value in the new column %s there, and will read as NULL from what earlier runs wrote. "+
		"To reload them, %s.", english.Plural(int(stale), "row has", "rows have"), strings.Join(j.addedColumns, " or "), j.wayToReload())
	return nil
}

func (j *journal) wayToReload() string {
	switch {
	case j.Job == nil:
		return "run the import again without --last-value"
	case j.merges, j.HBase != nil:
		return "run " + j.wayBack(mark{}) + ", and run the job again"
	default:
		return "move the old data away, run " + j.wayBack(mark{}) + ", and run the job again"
	}
}

func (before layout) changesTo(now layout) (shared, breaking []string) {
	if before.Format != now.Format {
		return nil, []string{fmt.Sprintf("the format was %s and is %s", before.Format, now.Format)}
	}
	if before.Delimiters != "" && before.Delimiters != now.Delimiters {
		breaking = append(breaking, fmt.Sprintf("the delimiters were %s and are %s", before.Delimiters, now.Delimiters))
	}
	// A SequenceFile is read by one Java class, which takes exactly its own fields.
	isRigid := now.Format == format.Sequence
	note := func(canShare bool, change string, args ...any) {
		if canShare {
			shared = append(shared, fmt.Sprintf(change, args...))
		} else {
			breaking = append(breaking, fmt.Sprintf(change, args...))
		}
	}
	oldNames := record.Names(before.Sources)
	newNames := record.Names(now.Sources)
	var keptPlaces []int
	for i, name := range oldNames {
		place := slices.Index(newNames, name)
		if i < len(newNames) && newNames[i] == name {
			place = i // a text file's columns may share a name
		}
		if place < 0 {
			note(false, "the column %s is gone", name)
			continue
		}
		if len(keptPlaces) > 0 && place < slices.Max(keptPlaces) {
			note(false, "the column %s has moved in front of %s", name, newNames[slices.Max(keptPlaces)])
		}
		keptPlaces = append(keptPlaces, place)
		was := before.Sources[i]
		is := now.Sources[place]
		wasStored := before.Fields[i]
		isStored := now.Fields[place]
		fits := field.Holds(isStored, wasStored) && (!isRigid || isStored == wasStored)
		if sqlName(was) != sqlName(is) {
			note(fits && field.Holds(is, was), "the column %s was %s and is %s", name, sqlName(was), sqlName(is))
		} else if !fits {
			note(false, "the column %s was stored as %s and would be %s", name, wasStored.TypeName(), isStored.TypeName())
		}
	}
	for place, name := range newNames {
		switch {
		case slices.Contains(keptPlaces, place):
		case len(keptPlaces) > 0 && place < slices.Max(keptPlaces):
			note(false, "the column %s is new, and is not the last", name)
		default:
			note(!isRigid, "the column %s is new", name)
		}
	}
	return shared, breaking
}

func sqlName(c record.Column) string {
	switch {
	case c.Type == record.Decimal, c.SQLType == "":
		return c.TypeName()
	case c.Scale > 0:
		return fmt.Sprintf("%s(%d)", c.SQLType, c.Scale)
	default:
		return c.SQLType
	}
}
