package input

import (
	"bytes"

	"sqoop/hive"
	"sqoop/internal/format"
	"sqoop/internal/format/field"
	"sqoop/internal/format/text"
	"sqoop/internal/record"
)

// readHiveText takes a line's missing last fields for NULL, as Hive does. It refuses one with too many, which Hive would cut.
// The flags may name NULL markers beside the table's own, since Sqoop writes null into tables that declare \N.
func readHiveText(r *Rows, reader *format.Reader, partition hive.Partition, flags NullMarkers) {
	scanner := reader.Scanner
	columns := partition.Columns
	reader.Fields = field.AsTheyAre(delivered(columns))
	parser := text.NewParser(asWritten(columns), reader.Text, r.Zone)
	row := make([]record.Value, len(columns))
	r.Line = scanner.Line
	r.hint = func() string {
		if bytes.Contains(scanner.Body(), []byte("null")) && flags.NonString == nil {
			return "if the word null means NULL, add --input-null-string null --input-null-non-string null"
		}
		return ""
	}
	r.Next = func() ([]record.Value, error) {
		err := scanner.Scan()
		for err == nil && scanner.Line() <= partition.HeaderLines {
			err = scanner.Scan()
		}
		if err != nil {
			return nil, withoutPlace(err)
		}
		count := scanner.Count()
		if count > len(columns) {
			return nil, text.CheckCount(count, len(columns))
		}
		fields := scanner.Fields(count)
		values, err := parser.Values(fields)
		if err != nil {
			return nil, err
		}
		clear(row[copy(row, values[:count]):])
		for i := range count {
			marker := flags.NonString
			if columns[i].Type == record.String {
				marker = flags.String
			}
			if marker != nil && string(fields[i].Text) == *marker {
				row[i].SetNull()
			}
		}
		return row, nil
	}
}
