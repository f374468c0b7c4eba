package merge

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/format/text"
	"sqoop/internal/record"
)

const (
	recordEntry   = "META-INF/sqoop-record.json"
	recordVersion = 1
	// recordLimit is far above the description of any table that a database allows.
	recordLimit = 16 << 20
	// untyped is the SQLType of a column of which only the name is known.
	untyped = "untyped"
)

// Record tells what text and SequenceFiles don't tell of themselves. Its JSON is a stored format.
type Record struct {
	Version    int             `json:"version"`
	Class      string          `json:"class"`
	Columns    []record.Column `json:"columns"`
	ExactTypes bool            `json:"exactTypes"`
	Text       text.Options    `json:"text"`
	// JavaTypes are those that were asked for. Input, if set, is how an export reads text.
	JavaTypes map[string]string `json:"javaTypes,omitempty"`
	Input     *text.Options     `json:"input,omitempty"`
	// Unknown, if set, says why there are no columns. It matters only to the formats that need them.
	Unknown error `json:"-"`
}

// NamedColumns describes text of which only the columns' names are known.
func NamedColumns(names []string) []record.Column {
	columns := make([]record.Column, len(names))
	for i, name := range names {
		columns[i] = record.Column{Name: name, Type: record.String, SQLType: untyped}
	}
	return columns
}

// SequenceFields are those that a SequenceFile of the record has.
func (r Record) SequenceFields() ([]field.Field, error) {
	if len(r.Columns) == 0 || r.Columns[0].SQLType == untyped {
		cause := cmp.Or(r.Unknown, errors.New("a SequenceFile does not tell its columns' types"))
		return nil, fmt.Errorf("%w; give the --jar-file that codegen writes", cause)
	}
	return format.Sequence.Fields(r.Columns, func(int) field.Rules { return field.Rules{Exact: r.ExactTypes} })
}

// Jar returns the file that stands in for Sqoop's compiled class.
func (r Record) Jar() ([]byte, error) {
	r.Version = recordVersion
	description, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return nil, err
	}
	var jar bytes.Buffer
	archive := zip.NewWriter(&jar)
	if err := addEntry(archive, "META-INF/MANIFEST.MF", []byte("Manifest-Version: 1.0\r\n\r\n")); err != nil {
		return nil, err
	}
	if err := addEntry(archive, recordEntry, description); err != nil {
		return nil, err
	}
	err = archive.Close()
	return jar.Bytes(), err
}

func addEntry(archive *zip.Writer, name string, content []byte) error {
	entry, err := archive.Create(name)
	if err != nil {
		return err
	}
	_, err = entry.Write(content)
	return err
}

// ReadJar reads what Jar wrote, from a local file.
func ReadJar(path string) (r Record, err error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return r, err
	}
	defer archive.Close()
	entry, err := archive.Open(recordEntry)
	if errors.Is(err, fs.ErrNotExist) {
		return r, errors.New("it holds only compiled classes, as one from Apache Sqoop does")
	}
	if err != nil {
		return r, err
	}
	defer entry.Close()
	description, err := io.ReadAll(io.LimitReader(entry, recordLimit))
	if err == nil {
		err = json.Unmarshal(description, &r)
	}
	if err != nil || r.Version != recordVersion || len(r.Columns) == 0 || r.Text.Field == "" || r.Text.Line == "" {
		return Record{}, fmt.Errorf("its %s is damaged, or a newer release wrote it", recordEntry)
	}
	return r, nil
}
