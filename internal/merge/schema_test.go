package merge

import (
	"fmt"
	"strings"
	"testing"

	"sqoop/internal/format"
	"sqoop/internal/format/codec"
	"sqoop/internal/format/formattest"
	"sqoop/internal/record"
	"sqoop/internal/storage"
	"sqoop/internal/testenv"
)

func TestWhichFieldsAreTheSameColumn(t *testing.T) {
	t.Parallel()
	// Each value is its field's name, except for the key, which is the first.
	fileWith := func(key, names string) []storage.DataFile {
		var columns []record.Column
		for name := range strings.FieldsSeq(names) {
			columns = append(columns, record.Column{Name: name, Type: record.String})
		}
		row := strings.Fields(names)
		row[0] = key
		return []storage.DataFile{write(t, specOf(t, format.Parquet, codec.None, columns), row)}
	}
	for _, c := range []struct {
		old, new string
		byPlace  bool
		want     string
	}{
		{old: "ID Note", new: "id note", want: "[[1 Note] [2 note]]"},
		{old: "id a", new: "id A a", want: "[[1 NULL a] [2 A a]]"},
		{old: "id A a", new: "id a", want: "[[1 a A] [2 a NULL]]"},
		{old: "c0 c1", new: "id note", byPlace: true, want: "[[1 c1] [2 note]]"},
		{old: "c0 c1 note", new: "id note", byPlace: true, want: "[[1 c1 note] [2 note NULL]]"},
	} {
		tree, err := merged(t, Job{Keys: []string{"id"}, Old: fileWith("1", c.old), New: fileWith("2", c.new), ByPlace: c.byPlace})
		testenv.Must(t, err)
		const name = "part-r-00000.parquet"
		table, err := formattest.ReadFile(name, tree[name], format.Spec{})
		testenv.Must(t, err)
		if got := fmt.Sprint(table.Rows); got != c.want {
			t.Errorf("%s onto %s: got %s, want %s", c.new, c.old, got, c.want)
		}
	}
}
