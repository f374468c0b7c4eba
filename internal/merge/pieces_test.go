package merge

import (
	"errors"
	"strings"
	"testing"

	"sqoop/internal/format/text"
	"sqoop/internal/record"
	"sqoop/internal/storage"
	"sqoop/internal/testenv"
)

var bare = text.Options{Field: ",", Line: "\n", NullString: "null", NullNonString: "null"}

// mergeText returns the merged text, and the warnings' messages.
func mergeText(t *testing.T, job Job, older, newer string) (rows, warnings string, err error) {
	t.Helper()
	job.Old = []storage.DataFile{file(t, "old", older)}
	job.New = []storage.DataFile{file(t, "new", newer)}
	job.Dir = testenv.Locate(t, t.TempDir())
	result, err := Run(t.Context(), job)
	for _, w := range result.Warnings {
		warnings += w.Message
	}
	return testenv.Tree(t, job.Dir)["part-r-00000"], warnings, err
}

func TestAPieceIsNotTakenForARecord(t *testing.T) {
	t.Parallel()
	addresses := []record.Column{{Name: "id", Type: record.Int}, {Name: "at", Type: record.Date}, {Name: "address", Type: record.String}}
	const (
		twelve  = "12,2020-01-01,the real twelve\n"
		cut     = "7,2021-01-01,Flat B\n12, High Street, Leeds\n"
		forgery = "7,2021-01-01,Flat B\n12,2022-01-01,Leeds\n"
		other   = "3,2021-01-01,x\n"
	)
	for _, c := range []struct {
		name, older, newer string
		newRows            int64
		refusal, warning   string
	}{
		{name: "among counted rows", older: twelve, newer: cut, newRows: 1, refusal: "2 records and not 1"},
		{name: "with the right types", older: twelve, newer: forgery, newRows: 1, refusal: "2 records and not 1"},
		{name: "among uncounted rows", older: twelve, newer: cut, refusal: "record 2 of"},
		{name: "after the old row", older: twelve + cut, newer: other, newRows: 1, refusal: "record 3 of"},
		{name: "with a new row's key", older: cut, newer: twelve, newRows: 1, refusal: "record 2 of"},
		{name: "with a key of its own", older: cut, newer: other, newRows: 1, warning: "kept 1 row with text"},
		{name: "old, with the right types", older: twelve + forgery, newer: other, newRows: 1, warning: "dropped 1 row"},
		{name: "no piece", older: "3,null,a, b\n4,\\N,c\n5,01/02/2020,d\n", newer: "3,never,x\n", newRows: 1},
	} {
		job := Job{Keys: []string{"id"}, PrimaryKey: []string{"id"}, NewRows: c.newRows, Record: Record{Columns: addresses, Text: bare}}
		_, warnings, err := mergeText(t, job, c.older, c.newer)
		if c.refusal != "" {
			testenv.WantError(t, err, c.refusal, "--escaped-by")
		} else if err != nil || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s: %v; warnings %q, want %q", c.name, err, warnings, c.warning)
		}
	}
	named := Job{Keys: []string{"id"}, Record: Record{Columns: NamedColumns([]string{"id", "at", "address"}), Text: bare}}
	_, _, err := mergeText(t, named, twelve, cut)
	testenv.WantError(t, err, "record 2 of", "may be a piece")

	// Only a piece that later merges can see for themselves may be published.
	for newer, want := range map[string]bool{cut: true, forgery: false} {
		job := Job{Keys: []string{"id"}, NewRows: 1, ChecksNew: true, Record: Record{Columns: addresses, Text: bare}}
		_, _, err := mergeText(t, job, "", newer)
		if _, got := errors.AsType[UnmatchableError](err); err == nil || got != want {
			t.Errorf("%q: %v", newer, err)
		}
	}
}

func TestCollapsedRowsAreCounted(t *testing.T) {
	t.Parallel()
	items := []record.Column{{Name: "order_id", Type: record.Int}, {Name: "line_no", Type: record.Int}}
	for _, c := range []struct {
		name, older, newer string
		primaryKey         []string
		want               string
	}{
		{"a changed line", "1,1\n1,2\n2,1\n2,2\n2,3\n", "1,1\n", []string{"order_id", "line_no"}, "dropped 3 rows"},
		{"a new line", "1,1\n", "1,2\n", []string{"order_id", "line_no"}, "dropped 1 row,"},
		{"versions of a lost line", "1,1\n1,1\n1,1\n", "1,2\n", []string{"order_id", "line_no"}, "dropped 1 row,"},
		{"versions of one line", "1,1\n1,1\n", "1,1\n", []string{"order_id", "line_no"}, ""},
		{"no primary key", "1,1\n1,2\n2,1\n", "2,1\n3,1\n3,2\n", nil, "dropped 2 rows"},
		{"one that the files lack", "1,1\n1,2\n", "2,1\n", []string{"uuid"}, "dropped 1 row,"},
		{"a unique key", "1,1\n2,1\n", "2,2\n", nil, ""},
	} {
		job := Job{Keys: []string{"order_id"}, PrimaryKey: c.primaryKey, Record: Record{Columns: items, Text: bare}}
		_, warnings, err := mergeText(t, job, c.older, c.newer)
		if err != nil || !strings.Contains(warnings, c.want) || c.want == "" && warnings != "" {
			t.Errorf("%s: %v; warnings %q, want %q", c.name, err, warnings, c.want)
		}
	}
}
