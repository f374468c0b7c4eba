package input

import (
	"context"
	"time"

	"sqoop/hive"
	"sqoop/internal/format/field"
	"sqoop/internal/record"
)

// query is a Hive table that HiveServer2 reads for us.
type query struct {
	scan *hive.Scan
	zone *time.Location
}

func (q *query) String() string                  { return q.scan.Name() }
func (q *query) Size() int64                     { return 0 }
func (q *query) IsPartitionKey(name string) bool { return q.scan.IsKey(name) }

func (q *query) Fields(context.Context) ([]field.Field, error) {
	return field.AsTheyAre(q.scan.Columns()), nil
}

func (q *query) Open(ctx context.Context, target Target, _ *record.LossCounter) (*Rows, error) {
	next, release, err := q.scan.Query(ctx)
	if err != nil {
		return nil, err
	}
	r := &Rows{Zone: q.zone, Close: release}
	r.numbered(next)
	r.matchByName(target, field.AsTheyAre(q.scan.Columns()))
	return r, nil
}
