package merge

import (
	"archive/zip"
	"encoding/json"
	"io/fs"
	"testing"

	"sqoop/internal/format/text"
	"sqoop/internal/testenv"
)

func descriptionIn(t *testing.T, jar string) string {
	t.Helper()
	archive, err := zip.OpenReader(jar)
	testenv.Must(t, err)
	defer archive.Close()
	description, err := fs.ReadFile(archive, recordEntry)
	testenv.Must(t, err)
	return string(description)
}

func TestAJarOfVersion1IsWrittenBackAsItWas(t *testing.T) {
	sample := testenv.Path("testdata", "jobs", "v1", "orders.jar")
	read, err := ReadJar(sample)
	testenv.Must(t, err)
	written, err := read.Jar()
	testenv.Must(t, err)
	got := descriptionIn(t, testenv.WriteFile(t, "orders.jar", string(written)))
	if want := descriptionIn(t, sample); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

// The sample lacks the keys that are left out while they are empty.
func TestTheOptionalKeysOfAJar(t *testing.T) {
	encoded, err := json.Marshal(Record{JavaTypes: map[string]string{"a": "String"}, Input: &text.Options{NamesLineEnds: true}})
	testenv.Must(t, err)
	testenv.WantText(t, string(encoded), `"javaTypes":{"a":"String"}`, `"input":{`, `"NamesLineEnds":true`)
}
