package parquet

import (
	"testing"

	"sqoop/internal/format/field"
	"sqoop/internal/record"
)

// These are the writers that no test can run.
func TestWhatAFooterTellsOfItsTimes(t *testing.T) {
	const java = "parquet-mr version 1.10.1 (build a89df8f)"
	julianDays := field.Calendar{IsJulian: true}
	julianInUTC := field.Calendar{IsJulian: true, Zone: "UTC"}
	for name, c := range map[string]struct {
		origin      origin
		date, int96 field.Calendar
		isWall      bool
	}{
		"Hive 3.1.2": {
			origin: origin{createdBy: java, root: "hive_schema", labels: field.Labels{"writer.time.zone": "CET"}},
			int96:  julianInUTC,
		},
		"Hive 4 with its old conversions": {
			origin: origin{createdBy: java, root: "hive_schema", labels: field.Labels{
				"writer.time.zone": "CET", "writer.date.proleptic": "false", "writer.zone.conversion.legacy": "true",
			}},
			date:  julianDays,
			int96: field.Calendar{IsJulian: true, HasTodaysOffset: true, Zone: "CET"},
		},
		"Hive 4 with Gregorian dates": {
			origin: origin{createdBy: java, root: "hive_schema", labels: field.Labels{
				"writer.time.zone": "CET", "writer.date.proleptic": "true", "writer.zone.conversion.legacy": "false",
			}},
			int96: julianInUTC,
		},
		"Spark 2.3": {origin: origin{createdBy: java, root: "spark_schema"}, date: field.Java, int96: field.Java},
		"Spark 2.4": {
			origin: origin{createdBy: java, root: "spark_schema", labels: field.Labels{"org.apache.spark.version": "2.4.8"}},
			date:   field.Java,
			int96:  field.Java,
		},
		"Spark 3.0": {
			origin: origin{createdBy: java, root: "spark_schema", labels: field.Labels{"org.apache.spark.version": "3.0.3"}},
			int96:  field.Java,
		},
		"Trino":  {origin: origin{createdBy: "parquet-mr-trino version 440 (build n/a)", root: "trino_schema"}},
		"Impala": {origin: origin{createdBy: "impala version 3.4.0 (build 1)", root: "schema"}, isWall: true},
		"our first release": {
			origin: origin{createdBy: "parquet-mr-sqoop version 1.4.7 (build go)", root: "t", labels: field.Labels{
				"writer.time.zone": "CET", "writer.date.proleptic": "true", "writer.proleptic": "true", "writer.zone.conversion.legacy": "false",
			}},
		},
	} {
		fields := field.AsTheyAre([]record.Column{{Type: record.Date}, {Type: c.origin.int96Type(1)}})
		fields[1].InHiveForm = true
		c.origin.setCalendars(fields)
		if fields[0].Calendar != c.date || fields[1].Calendar != c.int96 || (fields[1].Type == record.Timestamp) != c.isWall {
			t.Errorf("%s: a date is %+v, and INT96 is a %s, %+v", name, fields[0].Calendar, fields[1].Type, fields[1].Calendar)
		}
	}
}
