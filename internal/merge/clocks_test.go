package merge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"sqoop/internal/format"
	"sqoop/internal/format/codec"
	"sqoop/internal/format/field"
	"sqoop/internal/record"
	"sqoop/internal/storage"
	"sqoop/internal/testenv"
)

// describeTimes gives each file's zone, the form of its second field, and that field's values.
func describeTimes(t *testing.T, tree map[string]string) (files []string) {
	t.Helper()
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		r, err := format.Open(format.Input{Name: name, Size: int64(len(tree[name])), File: strings.NewReader(tree[name])}, format.Spec{})
		testenv.Must(t, err)
		f := r.Fields[1]
		text := fmt.Sprintf("%s %s %v:", r.HiveZone, f.Type, f.InHiveForm)
		for row, err := r.Next(); err == nil; row, err = r.Next() {
			moment, _ := row[1].DateTime(f.Type)
			text += fmt.Sprintf(" %s=%dh", row[0].Append(nil, 64), moment.Wall/3600)
		}
		files = append(files, text)
	}
	return files
}

func TestEachRowKeepsItsFilesClock(t *testing.T) {
	t.Parallel()
	columns := []record.Column{{Name: "v", Type: record.String}, {Name: "at", Type: record.Timestamp}}
	// Without a zone this is a file as Impala writes it.
	fileIn := func(zone string, rows ...[]string) storage.DataFile {
		spec := specOf(t, format.Parquet, codec.None, columns)
		spec.Fields = field.AsTheyAre(columns)
		spec.Fields[1].InHiveForm = true
		if zone != "" {
			var err error
			spec.HiveZone = zone
			spec.Zone, err = record.LoadZone(zone)
			testenv.Must(t, err)
		}
		return write(t, spec, rows...)
	}
	job := Job{
		Keys: []string{"at"},
		Old: []storage.DataFile{
			fileIn("Asia/Tokyo", []string{"kept", "1970-01-01 12:00:00"}, []string{"old", "1970-01-01 13:00:00"}),
			fileIn("", []string{"kept", "1970-01-01 14:00:00"}, []string{"old", "1970-01-01 15:00:00"}),
			fileIn("Europe/Berlin", []string{"old", "1970-01-01 16:00:00"}),
		},
		New: []storage.DataFile{
			fileIn("America/New_York", []string{"new", "1970-01-01 13:00:00"}, []string{"new", "1970-01-01 15:00:00"}, []string{"new", "1970-01-01 16:00:00"}),
		},
	}
	tree, err := merged(t, job)
	testenv.Must(t, err)
	want := []string{"Asia/Tokyo instant true: kept=3h", " timestamp true: kept=14h", "America/New_York instant true: new=18h new=20h new=21h"}
	if got := describeTimes(t, tree); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestPaddingIsNoPartOfACharKey(t *testing.T) {
	t.Parallel()
	job := Job{Keys: []string{"code"}, Padded: []string{"code"}, Record: Record{Columns: columns, Text: bare}}
	if rows, _, err := mergeText(t, job, "1,a   ,old\n", "1,a,new\n"); err != nil || rows != "1,a,new\n" {
		t.Errorf("got %q, %v", rows, err)
	}
}
