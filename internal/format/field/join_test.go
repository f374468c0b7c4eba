package field

import (
	"testing"
	"time"

	"sqoop/internal/record"
)

func TestAnAdapterKeepsTheTimeThatHiveShows(t *testing.T) {
	instant := Field{Column: record.Column{Name: "at", Type: record.Instant}, InHiveForm: true}
	wall := Field{Column: record.Column{Name: "at", Type: record.Timestamp}, InHiveForm: true}
	for name, c := range map[string]struct {
		from        Field
		zone        string
		value, want string
		losses      int
	}{
		"another zone":    {from: instant, zone: "Asia/Tokyo", value: "2024-07-01 03:00:00Z", want: "2024-07-01 16:00:00"},
		"the local zone":  {from: instant, value: "2024-07-01 12:00:00Z", want: "2024-07-01 16:00:00"},
		"a wall time":     {from: wall, value: "2024-01-01 12:00:00.000000001", want: "2024-01-01 17:00:00.000000001"},
		"a repeated hour": {from: instant, zone: "America/Toronto", value: "2024-11-03 05:30:00Z", want: "2024-11-03 05:30:00"},
		"a skipped hour":  {from: wall, value: "2024-03-10 02:30:00", want: "2024-03-10 07:30:00", losses: 1},
	} {
		joined, ok := Join(instant, c.from)
		if !ok || joined != instant {
			t.Fatalf("%s: the joined field is %+v", name, joined)
		}
		var losses record.LossCounter
		convert, err := Schema{HiveZone: "America/New_York"}.Adapter(joined, Schema{HiveZone: c.zone}, c.from, time.UTC, &losses)
		if err != nil {
			t.Fatal(err)
		}
		v := record.Text(c.value)
		err = convert(&v)
		moment, _ := v.DateTime(record.Instant)
		if got := string(moment.Append(nil, record.Timestamp)); got != c.want || err != nil || len(losses.Warnings()) != c.losses {
			t.Errorf("%s: got %s in UTC, %v, %v", name, got, err, losses.Warnings())
		}
	}
}
